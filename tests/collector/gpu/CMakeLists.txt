# Linked to the tests under the name of the driver's library, so that dlopen finds it loaded.
add_library(mock_nvml SHARED mock/nvml.cpp)
set_target_properties(mock_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 CXX_VISIBILITY_PRESET default)
opscope_tests(gpu_watch_tests opscope_timing mock_nvml)
