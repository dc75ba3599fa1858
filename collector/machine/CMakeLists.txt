opscope_library(opscope_machine PUBLIC opscope_store PRIVATE PkgConfig::hwloc fmt::fmt)
