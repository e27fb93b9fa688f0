warploom_tests(kernels USES runtime)
