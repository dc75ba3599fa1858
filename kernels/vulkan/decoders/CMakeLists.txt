opscope_library(opscope_vulkan_decoders PRIVATE opscope_quant)
# It runs for milliseconds, and the format templates take long to optimise.
target_compile_options(opscope_vulkan_decoders PRIVATE -O0)

add_executable(opscope-write-decoder main.cpp)
set_target_properties(opscope-write-decoder PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(opscope-write-decoder PRIVATE opscope_vulkan_decoders)
