add_executable(report_benchmark report_benchmark.cpp)
set_target_properties(report_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_link_libraries(report_benchmark PRIVATE opscope_report fmt::fmt)
