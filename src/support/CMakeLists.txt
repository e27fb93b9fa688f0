warploom_layer(support)
