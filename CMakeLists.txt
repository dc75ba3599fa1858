cmake_minimum_required(VERSION 3.25)
project(opscope VERSION 0.1.0 LANGUAGES C CXX)

include(CTest)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# Lowest layer first. A folder may use only the targets that it names.
foreach(folder IN ITEMS
    kernels/plugin kernels/quant kernels/cases kernels/reference kernels/cpu kernels/ggml
    kernels/cuda kernels/vulkan kernels/recorder
    db/store db/analysis db/import
    collector/machine collector/builds collector/worker collector/timing
    collector/binary collector/sampling collector/tuning collector/model collector/bisect
    collector/fleet
    app/report app/cli app/gui)
  add_subdirectory(${folder})
endforeach()

option(OPSCOPE_BUNDLE_LIBRARIES "Install the libraries that opscope needs beside it" OFF)
if(OPSCOPE_BUNDLE_LIBRARIES)
  include(cmake/Bundle.cmake)
endif()

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
