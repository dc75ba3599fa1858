opscope_library(opscope_bisect PUBLIC opscope_timing PRIVATE fmt::fmt)
