find_program(OPSCOPE_TEST_GCC gcc REQUIRED)
find_program(OPSCOPE_TEST_CLANG NAMES clang-19 clang)

# nests.c as test-bin/nests/COMPILER-VARIANT, and a stripped copy of each.
set(folder ${PROJECT_BINARY_DIR}/test-bin/nests)
set(shared -shared -fPIC)
set(flags_O2 -O2 ${shared})
set(flags_O3 -O3 ${shared})
set(flags_avx2 -O3 -march=x86-64-v3 -fno-plt ${shared})
set(flags_unrolled -O3 -funroll-loops -fcf-protection ${shared})
set(flags_fixed -O2 -fno-pic -no-pie -nostartfiles -Wl,-e,scale_1,--defsym,consume=scale_1)
set(flags_scalar -O2 -fno-tree-vectorize -fno-unroll-loops ${shared})
set(builds "")
foreach(compiler IN ITEMS GCC CLANG)
  if(NOT OPSCOPE_TEST_${compiler})
    continue()
  endif()
  foreach(variant IN ITEMS O2 O3 avx2 unrolled fixed scalar)
    set(build ${folder}/${compiler}_${variant})
    add_custom_command(OUTPUT ${build} DEPENDS programs/nests.c
      COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
      COMMAND ${OPSCOPE_TEST_${compiler}} -g ${flags_${variant}} -o ${build}
        ${CMAKE_CURRENT_SOURCE_DIR}/programs/nests.c
      COMMAND ${CMAKE_STRIP} -o ${build}.stripped ${build} VERBATIM)
    list(APPEND builds ${build})
  endforeach()
endforeach()
add_custom_target(nests DEPENDS ${builds})

opscope_tests(binary_tests opscope_binary)
add_dependencies(binary_tests nests)
