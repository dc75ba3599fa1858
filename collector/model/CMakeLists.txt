opscope_library(opscope_model PUBLIC opscope_timing PRIVATE opscope_import fmt::fmt)
add_dependencies(opscope_model opscope_recorder)
