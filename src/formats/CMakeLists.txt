warploom_layer(formats USES support)
