warploom_tests(problem USES problem)
