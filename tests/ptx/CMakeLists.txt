warploom_tests(ptx USES ptx)
