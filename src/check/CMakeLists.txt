warploom_layer(check USES ptx)
