warploom_tests(check USES check)
