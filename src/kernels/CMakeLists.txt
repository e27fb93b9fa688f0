warploom_layer(kernels USES ir problem)
# GCC 12 takes the other alternatives of a moved std::variant for uninitialised reads.
target_compile_options(warploom_kernels PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
