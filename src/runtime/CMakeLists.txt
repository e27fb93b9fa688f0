warploom_layer(runtime USES check emulator kernels problem)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(warploom_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(warploom_runtime PUBLIC ${CMAKE_DL_LIBS})
