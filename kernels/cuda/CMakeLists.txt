# The kernels' headers compile without CUDA, and are tested everywhere.
add_library(opscope_cuda_headers INTERFACE)
opscope_expose_folder(opscope_cuda_headers INTERFACE)
target_link_libraries(opscope_cuda_headers INTERFACE opscope_quant)

find_package(CUDAToolkit 12.4 QUIET GLOBAL)
option(OPSCOPE_CUDA "Build the CUDA kernels" ${CUDAToolkit_FOUND})
if(OPSCOPE_CUDA)
  find_package(CUDAToolkit 12.4 REQUIRED GLOBAL)
endif()
add_subdirectory(../trace ../trace)
if(NOT OPSCOPE_CUDA)
  return()
endif()

# The driver compiles the first for any device from Ampere on. The second is Hopper's own code.
set(CMAKE_CUDA_ARCHITECTURES "80-virtual;90a-real" CACHE STRING "GPUs to compile for")
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
# CMake knows this from 3.25.2 on, and Debian 12 has 3.25.1.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
# Kernels are optimised in every kind of build, which can then share them through the cache.
set(CMAKE_CUDA_FLAGS_DEBUG ${CMAKE_CUDA_FLAGS_RELEASE})

file(GLOB kernels CONFIGURE_DEPENDS device/*.cu)
add_library(opscope_cuda_kernels OBJECT ${kernels})
target_link_libraries(opscope_cuda_kernels PRIVATE opscope_cuda_headers)
# These replace the options for the host's compiler, which nvcc does not know.
set_target_properties(opscope_cuda_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_OPTIONS
  "--expt-relaxed-constexpr;$<$<BOOL:${OPSCOPE_WERROR}>:--Werror=all-warnings>")

opscope_plugin(cuda opscope_quant opscope_position_encoding opscope_tracer fmt::fmt-header-only
  CUDA::cublas CUDA::cudart_static)
target_sources(opscope_plugin_cuda PRIVATE $<TARGET_OBJECTS:opscope_cuda_kernels>)
set_target_properties(opscope_plugin_cuda PROPERTIES
  LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)
