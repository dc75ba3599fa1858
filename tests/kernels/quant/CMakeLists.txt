opscope_tests(quant_tests opscope_quant ${CMAKE_DL_LIBS})
