opscope_library(opscope_cases PUBLIC opscope_quant fmt::fmt PRIVATE PkgConfig::re2)

# The shipped suites become part of the library, so a program needs no data folder.
file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/suites/*.suite)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suites})
set(entries "")
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  file(READ ${suite} text)
  string(APPEND entries "{\"${name}\", R\"suite(${text})suite\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_suites.inc CONTENT "@entries@" @ONLY)
target_include_directories(opscope_cases PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
