# tracer.h, for plugins. It needs no toolkit.
add_library(opscope_tracer INTERFACE)
opscope_expose_folder(opscope_tracer INTERFACE)
target_link_libraries(opscope_tracer INTERFACE opscope_plugin_api ${CMAKE_DL_LIBS})

add_library(opscope_launches STATIC launches.cpp)
target_link_libraries(opscope_launches PUBLIC opscope_tracer fmt::fmt-header-only)

if(OPSCOPE_CUDA AND TARGET CUDA::cupti)
  add_library(opscope_cuda_trace MODULE cupti.cpp)
  set_target_properties(opscope_cuda_trace PROPERTIES
    PREFIX "" OUTPUT_NAME cuda_trace INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(opscope_cuda_trace PRIVATE opscope_launches CUDA::cupti CUDA::cudart_static)
  opscope_runs_in_worker(opscope_cuda_trace)
  add_dependencies(opscope_plugin_ggml opscope_cuda_trace)
endif()
