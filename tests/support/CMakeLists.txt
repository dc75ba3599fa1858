opscope_library(opscope_test_support)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "OPSCOPE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";OPSCOPE_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
