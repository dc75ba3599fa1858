# Lets `target` and its users include the current folder as "layer/folder/file.h", and nothing
# beside it: an include that goes against the layering fails to compile.
function(opscope_expose_folder target scope)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH layer)
  file(MAKE_DIRECTORY ${root}/${layer})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# A static library of every source below the current folder, except main.cpp.
function(opscope_library target)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  opscope_expose_folder(${target} PUBLIC)
  target_link_libraries(${target} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# For code that shares a process with a measured build. That build may need a newer C++ runtime
# than ours, so ours is linked statically and exports nothing.
function(opscope_runs_in_worker target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPSCOPE_PRIVATE_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPSCOPE_PRIVATE_DIR})
  if(NOT OPSCOPE_SANITIZE)
    target_link_options(${target} PRIVATE
      -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--as-needed)
  endif()
  install(TARGETS ${target} DESTINATION ${OPSCOPE_PRIVATE_DIR})
endfunction()

# The plugin lib/opscope/<name>.so, from every source below the current folder.
function(opscope_plugin name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  add_library(opscope_plugin_${name} MODULE ${sources})
  set_target_properties(opscope_plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  opscope_expose_folder(opscope_plugin_${name} PRIVATE)
  target_link_libraries(opscope_plugin_${name} PRIVATE opscope_plugin_api ${ARGN})
  opscope_runs_in_worker(opscope_plugin_${name})
endfunction()
