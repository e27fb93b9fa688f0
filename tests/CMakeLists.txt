find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# warploom_tests(NAME [USES layer...]) builds every source in tests/NAME as the program NAME_tests.
function(warploom_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" USES)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  list(TRANSFORM tests_USES PREPEND warploom_)
  target_link_libraries(${name}_tests PRIVATE ${tests_USES} GTest::gmock GTest::gtest_main rapidcheck)
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/common)
  # The time goes into the library, so optimising the test bodies would only slow the build.
  target_compile_options(${name}_tests PRIVATE -O0)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
