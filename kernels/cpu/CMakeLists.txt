# The plugin's own sources include vector/, which is thereby built for the baseline.
opscope_plugin(cpu opscope_quant opscope_position_encoding Threads::Threads)
set(options -ffp-contract=fast -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The scheduler would gather a loop's prefetches into one burst, which stalls the loop.
  set_source_files_properties(vector/block_formats.cpp PROPERTIES COMPILE_OPTIONS -fno-schedule-insns2)
endif()
target_compile_options(opscope_plugin_cpu PRIVATE ${options})

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2_options -mavx2 -mfma -mf16c -mtune=haswell)
  set(avx512_options -mavx2 -mfma -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni
    -mtune=icelake-server)
  file(GLOB vector_sources CONFIGURE_DEPENDS vector/*.cpp)
  # Oldest first: of an inline function that several objects hold, the linker keeps the first.
  foreach(isa IN ITEMS avx2 avx512)
    string(TOUPPER ${isa} upper)
    add_library(opscope_cpu_${isa} OBJECT ${vector_sources})
    opscope_expose_folder(opscope_cpu_${isa} PRIVATE)
    target_compile_definitions(opscope_cpu_${isa} PRIVATE OPSCOPE_${upper})
    target_compile_options(opscope_cpu_${isa} PRIVATE ${options} ${${isa}_options})
    target_link_libraries(opscope_cpu_${isa} PRIVATE opscope_quant)
    target_link_libraries(opscope_plugin_cpu PRIVATE opscope_cpu_${isa})
  endforeach()
endif()
