find_package(GTest REQUIRED)
include(GoogleTest)

# One test program from the current folder's sources, linked to the targets that follow its name.
function(opscope_tests target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  target_link_libraries(${target} PRIVATE opscope_test_support GTest::gmock_main ${ARGN})
  # Optimising test bodies costs minutes and gains nothing.
  target_compile_options(${target} PRIVATE -O0)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

# Real result files are other people's, so they are kept beside the checkout.
set(OPSCOPE_SAMPLES ${PROJECT_SOURCE_DIR}/../shared/samples
  CACHE PATH "A folder of real result files, listed in its SOURCES.tsv")

file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
