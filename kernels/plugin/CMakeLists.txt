add_library(opscope_plugin_api INTERFACE)
opscope_expose_folder(opscope_plugin_api INTERFACE)
install(FILES opscope_plugin.h DESTINATION include)
