# One library stands in for the driver and for its JIT compiler, under both of their names.
add_library(mock_driver SHARED mock/mock_driver.cpp)
target_include_directories(mock_driver PUBLIC mock ${PROJECT_BINARY_DIR}/layers/runtime)
target_link_libraries(mock_driver PRIVATE warploom_options)
target_compile_options(mock_driver PRIVATE -O0)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_custom_command(TARGET mock_driver POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libnvidia-ptxjitcompiler.so.1)

warploom_tests(driver USES runtime)
target_link_libraries(driver_tests PRIVATE mock_driver)
# RPATH rather than RUNPATH, so that a real driver on LD_LIBRARY_PATH does not come first.
target_link_options(driver_tests PRIVATE LINKER:--disable-new-dtags)

find_path(CUDA_HEADER_DIR cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADER_DIR)
  set_source_files_properties(interface_test.cpp PROPERTIES COMPILE_OPTIONS "-idirafter;${CUDA_HEADER_DIR}")
endif()
