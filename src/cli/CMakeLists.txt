find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

warploom_layer(cli USES runtime)
target_link_libraries(warploom_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS WARPLOOM_VERSION="${PROJECT_VERSION}")
# These are mostly their libraries' templates, and run once: optimising them only slows the build.
set_source_files_properties(command_line.cpp json.cpp launch_file.cpp PROPERTIES COMPILE_OPTIONS -Og)

get_target_property(sources warploom_cli SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
set_target_properties(warploom_cli PROPERTIES SOURCES "${sources}")

add_executable(warploom_program main.cpp)
target_link_libraries(warploom_program PRIVATE warploom_cli warploom_own_fmt)
set_target_properties(warploom_program PROPERTIES OUTPUT_NAME warploom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Loading libstdc++ takes as long as checking a small file, so the program carries its own.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_options(warploom_program PRIVATE -static-libstdc++ -static-libgcc)
endif()
