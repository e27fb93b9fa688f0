warploom_layer(target USES formats)
