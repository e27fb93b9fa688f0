warploom_layer(emulator USES ptx)
# Loops over a warp's lanes must become vector code. Nothing here reads errno or a floating-point flag.
target_compile_options(warploom_emulator PRIVATE -fno-math-errno -fno-trapping-math -ftree-vectorize)
