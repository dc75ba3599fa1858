opscope_library(opscope_analysis PUBLIC opscope_store PRIVATE Boost::headers fmt::fmt)
