pkg_check_modules(tinyxml2 REQUIRED IMPORTED_TARGET tinyxml2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
find_file(OPSCOPE_CHART_JS chart.min.js REQUIRED PATHS /usr/share/javascript/chart.js
  DOC "Chart.js 3 or later as one script, from libjs-chart.js; HTML reports carry a copy")

opscope_library(opscope_report
  PUBLIC opscope_analysis
  PRIVATE opscope_cases fmt::fmt PkgConfig::tinyxml2 PkgConfig::utf8proc PkgConfig::rapidjson)

# What an HTML report carries is compiled in, so that a server needs no other file to write one.
foreach(file IN ITEMS ${OPSCOPE_CHART_JS}
    ${PROJECT_SOURCE_DIR}/resources/report/report.js ${PROJECT_SOURCE_DIR}/resources/report/report.css)
  cmake_path(GET file FILENAME name)
  file(READ ${file} content)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(@content@)embedded\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
target_include_directories(opscope_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
