opscope_library(opscope_reference PUBLIC opscope_cases PRIVATE opscope_quant Threads::Threads)
target_compile_options(opscope_reference PRIVATE -ftree-vectorize -fno-trapping-math)

# position_encoding.h alone, for kernels.
add_library(opscope_position_encoding INTERFACE)
opscope_expose_folder(opscope_position_encoding INTERFACE)
