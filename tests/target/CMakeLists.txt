warploom_tests(target USES target)
