opscope_library(opscope_sampling PUBLIC opscope_binary opscope_timing
  PRIVATE fmt::fmt PkgConfig::re2)

# The agents run inside a profiled program, and need nothing but its C library.
foreach(agent IN ITEMS loader threads)
  set(target opscope-${agent}-agent)
  add_library(${target} MODULE agent/${agent}/main.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:-z,now)
  opscope_runs_in_worker(${target})
  add_dependencies(opscope_sampling ${target})
endforeach()
