if(OPSCOPE_GUI)
  opscope_tests(gui_tests opscope_gui Qt6::Test)
  add_dependencies(gui_tests opscope opscope-gui)
endif()
