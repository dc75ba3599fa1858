opscope_tests(tuning_tests opscope_analysis nlohmann_json::nlohmann_json)
target_include_directories(tuning_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/end_to_end)
add_dependencies(tuning_tests opscope example_variants paced)

# The example sees the header as a user does: installed, and alone.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_custom_command(OUTPUT ${prefix}/include/opscope_plugin.h
  COMMAND ${CMAKE_COMMAND} -E env --unset=DESTDIR
    ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}/kernels/plugin --prefix ${prefix}
  COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${prefix}/include/opscope_plugin.h
  DEPENDS ${PROJECT_SOURCE_DIR}/kernels/plugin/opscope_plugin.h)
add_library(example_variants MODULE
  ${PROJECT_SOURCE_DIR}/examples/variants_plugin.c ${prefix}/include/opscope_plugin.h)
target_include_directories(example_variants PRIVATE ${prefix}/include)

add_library(paced MODULE paced.c)
target_link_libraries(paced PRIVATE opscope_plugin_api)
set_target_properties(example_variants paced PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
