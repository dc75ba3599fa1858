if(NOT OPSCOPE_CUDA)
  return()
endif()

add_library(opscope_cuda_runner STATIC runner.cpp ../../cpu/loaded_plugin.cpp)
opscope_expose_folder(opscope_cuda_runner PUBLIC)
target_include_directories(opscope_cuda_runner PRIVATE ../../cpu)
target_link_libraries(opscope_cuda_runner
  PUBLIC opscope_reference PRIVATE opscope_plugin_api opscope_test_support ${CMAKE_DL_LIBS})
add_dependencies(opscope_cuda_runner opscope_plugin_cuda)

# Always built, but registered only on a machine with an NVIDIA driver.
add_executable(cuda_gpu_tests kernels_test.cpp)
set_target_properties(cuda_gpu_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_link_libraries(cuda_gpu_tests PRIVATE opscope_cuda_runner opscope_quant GTest::gtest_main)
target_compile_options(cuda_gpu_tests PRIVATE -O0)
if(EXISTS /dev/nvidiactl AND NOT OPSCOPE_SANITIZE)
  add_test(NAME CudaKernels COMMAND cuda_gpu_tests)
endif()
