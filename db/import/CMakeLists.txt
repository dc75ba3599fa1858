pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)

opscope_library(opscope_import
  PUBLIC opscope_store
  PRIVATE opscope_analysis opscope_plugin_api fmt::fmt Threads::Threads PkgConfig::icu PkgConfig::rapidjson PkgConfig::re2 PkgConfig::xxhash)
# RapidJSON 1.1 tests for room by adding to the null pointer of an empty stack.
set_source_files_properties(text/json_text.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
