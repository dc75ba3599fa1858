find_package(zydis 4 REQUIRED)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)

opscope_library(opscope_binary PUBLIC opscope_store
  PRIVATE opscope_builds Boost::headers fmt::fmt PkgConfig::dw Zydis::Zydis ${CMAKE_DL_LIBS})

find_library(OPSCOPE_LLVM_LIBRARY LLVM-19)
find_path(OPSCOPE_LLVM_HEADERS llvm/MCA/Context.h HINTS /usr/lib/llvm-19/include)
include(CMakeDependentOption)
cmake_dependent_option(OPSCOPE_PIPELINE_MODEL "Build the model behind a profile's what-if columns"
  ON "OPSCOPE_LLVM_LIBRARY;OPSCOPE_LLVM_HEADERS" OFF)
if(OPSCOPE_PIPELINE_MODEL)
  add_library(pipeline MODULE pipeline/main.cpp)
  target_include_directories(pipeline SYSTEM PRIVATE ${OPSCOPE_LLVM_HEADERS})
  target_link_libraries(pipeline PRIVATE ${OPSCOPE_LLVM_LIBRARY})
  # LLVM's objects come from a library that was built without sanitizers, and are never freed.
  target_compile_options(pipeline PRIVATE -fno-sanitize=all)
  set_target_properties(pipeline PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${OPSCOPE_PRIVATE_DIR})
  install(TARGETS pipeline DESTINATION ${OPSCOPE_PRIVATE_DIR})
  add_dependencies(opscope_binary pipeline)
endif()
