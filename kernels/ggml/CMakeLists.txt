opscope_plugin(ggml opscope_quant fmt::fmt-header-only ${CMAKE_DL_LIBS})
