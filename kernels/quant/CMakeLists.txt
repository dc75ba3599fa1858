opscope_library(opscope_quant)
# The reference decodes whole weight matrices, so these loops must be vectorised.
target_compile_options(opscope_quant PRIVATE -ftree-vectorize -fno-trapping-math)
