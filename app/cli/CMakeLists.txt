opscope_library(opscope_cli PUBLIC opscope_report opscope_timing
  PRIVATE opscope_sampling opscope_tuning opscope_model opscope_bisect opscope_fleet opscope_import fmt::fmt)

add_executable(opscope main.cpp)
target_link_libraries(opscope PRIVATE opscope_cli CLI11::CLI11)
# The parser runs once, and optimising it takes longer than compiling the rest of this folder.
target_compile_options(opscope PRIVATE -O0)
target_compile_definitions(opscope PRIVATE OPSCOPE_VERSION="${PROJECT_VERSION}")
add_dependencies(opscope opscope-worker opscope_plugin_cpu opscope_plugin_ggml)
foreach(plugin IN ITEMS opscope_plugin_cuda opscope_plugin_vulkan)
  if(TARGET ${plugin})
    add_dependencies(opscope ${plugin})
  endif()
endforeach()
install(TARGETS opscope)
