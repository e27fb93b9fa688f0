warploom_tests(ir USES ir check emulator)
