set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)

add_test(NAME install.Installs COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix} --strip)
set_tests_properties(install.Installs PROPERTIES FIXTURES_SETUP installed)

add_test(NAME install.ASeparateProjectFindsLinksAndRunsIt
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer
                 ${CMAKE_CURRENT_BINARY_DIR}/consumer --build-generator ${CMAKE_GENERATOR}
                 --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                 --test-command consumer)
add_test(NAME install.TheStrippedLibraryIsUnder10MB
         COMMAND sh -c [[size=$(wc -c <"$0") && echo "$size bytes" && test "$size" -lt 10000000]]
                 ${prefix}/${CMAKE_INSTALL_LIBDIR}/libwarploom.so)
add_test(NAME install.NothingNeedsFmt
         COMMAND sh -c [[needed=$(ldd "$@") && ! echo "$needed" | grep libfmt]] sh
                 ${prefix}/${CMAKE_INSTALL_LIBDIR}/libwarploom.so ${prefix}/${CMAKE_INSTALL_BINDIR}/warploom)
set_tests_properties(install.ASeparateProjectFindsLinksAndRunsIt install.TheStrippedLibraryIsUnder10MB
                     install.NothingNeedsFmt PROPERTIES FIXTURES_REQUIRED installed)
