opscope_library(opscope_builds PUBLIC opscope_store
  PRIVATE PkgConfig::archive PkgConfig::elf PkgConfig::xxhash fmt::fmt)
