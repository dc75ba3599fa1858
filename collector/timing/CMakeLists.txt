opscope_library(opscope_timing PUBLIC opscope_analysis opscope_builds opscope_machine opscope_worker
  PRIVATE opscope_reference fmt::fmt)
