warploom_layer(ir USES ptx)
