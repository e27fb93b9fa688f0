warploom_layer(ptx USES target)
