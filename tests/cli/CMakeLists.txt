warploom_tests(cli USES formats)
add_dependencies(cli_tests warploom_program mock_driver)
target_compile_definitions(cli_tests PRIVATE WARPLOOM_PROGRAM="$<TARGET_FILE:warploom_program>"
                                             MOCK_DRIVER_FOLDER="$<TARGET_FILE_DIR:mock_driver>")
