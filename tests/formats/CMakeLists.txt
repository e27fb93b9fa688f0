warploom_tests(formats USES formats)
