warploom_layer(kernels USES ir)
