add_executable(workload programs/workload.cpp)
add_library(late MODULE programs/late.c)
foreach(program IN ITEMS workload late)
  # The tests know these programs' work, so they are built the same way in every preset.
  target_compile_options(${program} PRIVATE -O3 -g -fno-sanitize=all)
  target_link_options(${program} PRIVATE -fno-sanitize=all)
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
endforeach()

opscope_tests(profile_tests opscope_sampling nlohmann_json::nlohmann_json)
target_include_directories(profile_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/end_to_end)
add_dependencies(profile_tests opscope workload late)
