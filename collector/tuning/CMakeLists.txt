opscope_library(opscope_tuning PUBLIC opscope_timing PRIVATE fmt::fmt)
