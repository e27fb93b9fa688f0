find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(warploom_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN warploom ${sources})
target_link_libraries(warploom_python PRIVATE warploom_runtime warploom_own_fmt)
target_compile_definitions(warploom_python PRIVATE WARPLOOM_VERSION="${PROJECT_VERSION}")
# Only the module's entry point is visible, so nothing of ours meets another extension's symbols.
target_link_options(warploom_python PRIVATE LINKER:--exclude-libs,ALL)

# With links to the Python sources beside the module, PYTHONPATH=BUILD/python imports this checkout.
set(package ${PROJECT_BINARY_DIR}/python/warploom)
set_target_properties(warploom_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/warploom/*.py*)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME)
  file(CREATE_LINK ${script} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS warploom_python LIBRARY DESTINATION warploom COMPONENT python EXCLUDE_FROM_ALL)
