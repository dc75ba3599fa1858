opscope_plugin(vulkan opscope_vulkan_decoders opscope_quant opscope_position_encoding Vulkan::Vulkan)
# This code only sets work up for the device.
target_compile_options(opscope_plugin_vulkan PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(opscope_plugin_vulkan PRIVATE OPSCOPE_KHR_MATRICES=${khr_matrices})
set_source_files_properties(shaders.cpp PROPERTIES
  COMPILE_DEFINITIONS OPSCOPE_SPIRV="${spirv}" INCLUDE_DIRECTORIES ${spirv} OBJECT_DEPENDS "${shader_files}")
add_dependencies(opscope_plugin_vulkan opscope_shaders)
