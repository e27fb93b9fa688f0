# The one library that users link, and what `cmake --install` lays out for find_package(warploom).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(warploom_library SHARED)
add_library(warploom::warploom ALIAS warploom_library)
foreach(layer ${library_layers})
  target_sources(warploom_library PRIVATE $<TARGET_OBJECTS:warploom_${layer}>)
  # For the system libraries that the layer needs.
  target_link_libraries(warploom_library PRIVATE warploom_${layer})
endforeach()
target_include_directories(warploom_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(warploom_library PRIVATE warploom_own_fmt)
target_compile_features(warploom_library INTERFACE cxx_std_20)
target_link_options(warploom_library PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(warploom_library PROPERTIES OUTPUT_NAME warploom EXPORT_NAME warploom VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/warploom)
write_basic_package_version_file(warploom-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS warploom_library EXPORT warploom)
install(EXPORT warploom NAMESPACE warploom:: FILE warploom-config.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/warploom-config-version.cmake DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/warploom TYPE INCLUDE)
install(TARGETS warploom_program)
