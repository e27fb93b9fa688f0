warploom_layer(kernels USES ir problem)
