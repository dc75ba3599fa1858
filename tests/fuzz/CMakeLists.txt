# Always compiled, so that it keeps up with the code; docs/importing.md says how to run it.
add_library(import_fuzz_target OBJECT import_fuzzer.cpp)
target_link_libraries(import_fuzz_target PUBLIC opscope_import opscope_analysis)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(import_fuzzer)
  target_link_libraries(import_fuzzer PRIVATE import_fuzz_target)
  target_link_options(import_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
