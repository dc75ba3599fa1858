# Compiles every shader into ${spirv}/NAME.spv, and lists them in ${spirv}/shaders.inc.
set(spirv ${CMAKE_CURRENT_BINARY_DIR}/spirv)
set(shader_sources ${CMAKE_CURRENT_LIST_DIR})
file(MAKE_DIRECTORY ${spirv})

# Toolkits from before mid-2023 know only NVIDIA's form of cooperative matrices.
file(WRITE ${spirv}/probe.comp "#version 460\n#extension GL_KHR_cooperative_matrix : require\nvoid main() {}\n")
execute_process(COMMAND ${Vulkan_GLSLC_EXECUTABLE} -E ${spirv}/probe.comp
  RESULT_VARIABLE lacks_khr OUTPUT_QUIET ERROR_QUIET)
set(khr_matrices 1)
if(lacks_khr OR Vulkan_VERSION VERSION_LESS 1.3.255)
  set(khr_matrices 0)
endif()

# opscope_shader(NAME SOURCE [FORMAT format] [DEFINES macro...])
function(opscope_shader name source)
  cmake_parse_arguments(ARG "" "FORMAT" "DEFINES" ${ARGN})
  if(ARG_FORMAT)
    set(decoder ${spirv}/${ARG_FORMAT}/decoder.glsl)
    set(options -I ${spirv}/${ARG_FORMAT} -DBLOCKS)
  endif()
  list(TRANSFORM ARG_DEFINES PREPEND -D)
  add_custom_command(OUTPUT ${spirv}/${name}.spv
    COMMAND Vulkan::glslc --target-env=vulkan1.2 -Werror -I ${shader_sources} ${options} ${ARG_DEFINES}
      -DKHR_MATRICES=${khr_matrices} -MD -o ${spirv}/${name}.spv ${shader_sources}/${source}.comp
    DEPENDS ${shader_sources}/${source}.comp ${decoder}
    DEPFILE ${spirv}/${name}.spv.d
    COMMENT "Compiling the shader ${name}")
  set(shader_files ${shader_files} ${spirv}/${name}.spv PARENT_SCOPE)
  set(shader_list "${shader_list}SHADER(${name})\n" PARENT_SCOPE)
endfunction()

foreach(name IN ITEMS copy element rms_norm soft_max rope quantise halve route sum_splits
    multiply_vector multiply_tile peak)
  opscope_shader(${name} ${name})
endforeach()
opscope_shader(multiply_tile_matrices multiply_tile DEFINES MATRICES)
opscope_shader(peak_matrices peak DEFINES MATRICES)

file(GLOB format_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/quant/formats/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${format_headers})
foreach(header IN LISTS format_headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "string_view name = \"[A-Za-z0-9_]+" formats "${text}")
  list(TRANSFORM formats REPLACE ".*\"" "")
  foreach(format IN LISTS formats)
    set(decoder ${spirv}/${format}/decoder.glsl)
    file(MAKE_DIRECTORY ${spirv}/${format})
    add_custom_command(OUTPUT ${decoder}
      COMMAND opscope-write-decoder ${format} ${decoder}.new
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${decoder}.new ${decoder}
      DEPENDS opscope-write-decoder
      COMMENT "Writing the decoder of ${format}")
    opscope_shader(decode_${format} decode FORMAT ${format})
    opscope_shader(multiply_vector_${format} multiply_blocks FORMAT ${format})
    opscope_shader(multiply_tile_${format} multiply_tile FORMAT ${format})
    opscope_shader(multiply_tile_matrices_${format} multiply_tile FORMAT ${format} DEFINES MATRICES)
  endforeach()
endforeach()

file(CONFIGURE OUTPUT ${spirv}/shaders.inc CONTENT "${shader_list}")
add_custom_target(opscope_shaders DEPENDS ${shader_files})
