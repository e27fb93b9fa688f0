warploom_tests(runtime USES runtime)
