# The recorder is preloaded into other people's programs. They bring their own C++ runtime and no
# sanitizer's, so it links nothing of ours and is never instrumented.
add_library(opscope_recorder MODULE interpose.cpp graph_text.cpp token_context.cpp)
set_target_properties(opscope_recorder PROPERTIES PREFIX "" OUTPUT_NAME recorder)
opscope_expose_folder(opscope_recorder PRIVATE)
target_include_directories(opscope_recorder PRIVATE
  $<TARGET_PROPERTY:opscope_plugin_ggml,INCLUDE_DIRECTORIES>)
target_link_libraries(opscope_recorder PRIVATE ${CMAKE_DL_LIBS})
opscope_runs_in_worker(opscope_recorder)
target_compile_options(opscope_recorder PRIVATE -fno-sanitize=all)
target_link_options(opscope_recorder PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
