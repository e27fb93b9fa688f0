warploom_tests(emulator USES cli)
target_compile_definitions(emulator_tests PRIVATE WARPLOOM_PROGRAM="$<TARGET_FILE:warploom_program>")
add_dependencies(emulator_tests warploom_program)

# The same recordings, through the code for CPUs with fewer vector instructions.
foreach(level portable avx2)
  add_test(NAME emulator.Recordings.${level} COMMAND emulator_tests --gtest_filter=Recordings.*
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(emulator.Recordings.${level} PROPERTIES ENVIRONMENT WARPLOOM_SIMD=${level})
endforeach()
