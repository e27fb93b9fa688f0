warploom_layer(problem USES formats)
