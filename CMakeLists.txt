cmake_minimum_required(VERSION 3.22)
project(warploom VERSION 0.1.0 LANGUAGES CXX)

option(WARPLOOM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WARPLOOM_PYTHON "Build the Python package" OFF)
option(WARPLOOM_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/layers.cmake)

set(library_layers support formats target ptx check emulator ir problem kernels runtime)
foreach(layer ${library_layers})
  add_subdirectory(src/${layer})
endforeach()

if(WARPLOOM_PYTHON)
  add_subdirectory(src/python)
endif()

# A wheel holds the Python package alone.
if(NOT SKBUILD)
  add_subdirectory(src/cli)
  include(cmake/install.cmake)
endif()

if(WARPLOOM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
