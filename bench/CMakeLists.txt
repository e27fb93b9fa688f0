find_package(benchmark REQUIRED)

add_executable(compile_benchmark compile/compile_benchmark.cpp)
target_link_libraries(compile_benchmark PRIVATE warploom_runtime benchmark::benchmark_main)

add_executable(check_benchmark check/check_benchmark.cpp)
target_link_libraries(check_benchmark PRIVATE warploom_runtime benchmark::benchmark_main)

add_executable(plan_sweep sweep/plan_sweep.cpp sweep/testbed.cpp)
target_link_libraries(plan_sweep PRIVATE warploom_runtime)
