# The comparison with ptxas, for the tests and for the program that measures it at length.
add_library(warploom_agreement STATIC agreement/agreement.cpp agreement/file_mutants.cpp
                                      agreement/instruction_samples.cpp agreement/ptxas.cpp)
target_link_libraries(warploom_agreement PUBLIC warploom_check)
target_compile_options(warploom_agreement PRIVATE -O0)

add_executable(ptxas_agreement agreement/main.cpp)
target_link_libraries(ptxas_agreement PRIVATE warploom_agreement)
target_include_directories(ptxas_agreement PRIVATE ${PROJECT_SOURCE_DIR}/tests/common)
target_compile_options(ptxas_agreement PRIVATE -O0)

warploom_tests(legality USES agreement)
