opscope_plugin(ggml opscope_quant opscope_tracer fmt::fmt-header-only ${CMAKE_DL_LIBS})
