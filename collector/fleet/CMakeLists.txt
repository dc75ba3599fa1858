opscope_library(opscope_fleet PUBLIC opscope_store
  PRIVATE opscope_analysis opscope_builds opscope_worker fmt::fmt nlohmann_json::nlohmann_json)
