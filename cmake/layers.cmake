# One target for each folder of src/, and the rule of who may include whom.

find_package(fmt 8 REQUIRED)
find_package(Threads REQUIRED)

add_library(warploom_options INTERFACE)
target_include_directories(warploom_options INTERFACE ${PROJECT_SOURCE_DIR}/include)
# Contraction would change the bits of the reference and of the emulator from one host to the next.
target_compile_options(warploom_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                       -fno-semantic-interposition $<$<BOOL:${WARPLOOM_WERROR}>:-Werror>)
# GCC 12 reports overlaps and overflows inside std::string that cannot happen (GCC bug 105329).
target_compile_options(warploom_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
target_link_libraries(warploom_options INTERFACE Threads::Threads fmt::fmt)

# For all that is shipped. It is an object, because some linkers prefer a shared library to a member of an archive.
add_library(warploom_own_fmt OBJECT ${PROJECT_SOURCE_DIR}/src/own_fmt.cpp)
target_link_libraries(warploom_own_fmt PRIVATE warploom_options)
target_link_options(warploom_own_fmt INTERFACE LINKER:--as-needed)

# warploom_layer(NAME [USES layer...]) builds every source below src/NAME as the library warploom_NAME.
#
# src/ itself is on no include path. Each layer publishes a directory that holds a link to its own folder alone, so
# `#include "ptx/module.hpp"` compiles only in a layer that uses ptx, directly or through another.
function(warploom_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" USES)
  set(published ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${published})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${published}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(warploom_${name} STATIC ${sources})
  target_include_directories(warploom_${name} PUBLIC ${published})
  list(TRANSFORM layer_USES PREPEND warploom_)
  target_link_libraries(warploom_${name} PUBLIC warploom_options ${layer_USES})
endfunction()
