opscope_library(opscope_worker PUBLIC opscope_store opscope_plugin_api
  PRIVATE nlohmann_json::nlohmann_json fmt::fmt)

add_executable(opscope-worker child/main.cpp)
target_link_libraries(opscope-worker PRIVATE opscope_worker ${CMAKE_DL_LIBS})
opscope_runs_in_worker(opscope-worker)
