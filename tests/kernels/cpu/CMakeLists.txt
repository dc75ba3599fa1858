opscope_tests(cpu_tests opscope_reference opscope_plugin_api ${CMAKE_DL_LIBS})
add_dependencies(cpu_tests opscope_plugin_cpu)
