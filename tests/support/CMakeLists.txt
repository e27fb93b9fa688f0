warploom_tests(support USES support)
