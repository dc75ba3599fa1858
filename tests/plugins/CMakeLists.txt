add_library(planted MODULE planted.cpp)
target_link_libraries(planted PRIVATE opscope_plugin_api ${CMAKE_DL_LIBS})
add_dependencies(planted opscope_plugin_cpu)

add_library(example_add MODULE ${PROJECT_SOURCE_DIR}/examples/add_plugin.c)
target_include_directories(example_add PRIVATE ${PROJECT_SOURCE_DIR}/kernels/plugin)

set_target_properties(planted example_add PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
