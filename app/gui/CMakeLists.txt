if(NOT OPSCOPE_GUI)
  return()
endif()

opscope_library(opscope_gui
  PUBLIC opscope_report opscope_analysis Qt6::Widgets
  PRIVATE opscope_import Qt6::Charts Qt6::Svg)
# Widget code waits for Qt, not for itself, and takes half as long to compile this way.
target_compile_options(opscope_gui PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(opscope_gui PUBLIC QT_NO_KEYWORDS)

add_executable(opscope-gui main.cpp)
target_link_libraries(opscope-gui PRIVATE opscope_gui)
target_compile_definitions(opscope-gui PRIVATE OPSCOPE_VERSION="${PROJECT_VERSION}")
install(TARGETS opscope-gui)
