// Cooperative matrices of 16 x 16, f16 times f16 into f32, under one set of names.

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model

#if KHR_MATRICES
#extension GL_KHR_cooperative_matrix : require
#define Left coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor
#define loadMatrix coopMatLoad
#define storeMatrix coopMatStore
#define multiplyAdd coopMatMulAdd
#else
#extension GL_NV_cooperative_matrix : require
#define Left fcoopmatNV<16, gl_ScopeSubgroup, 16, 16>
#define Right Left
#define Sums fcoopmatNV<32, gl_ScopeSubgroup, 16, 16>
#define BY_ROWS false
#define BY_COLUMNS true
#define loadMatrix coopMatLoadNV
#define storeMatrix coopMatStoreNV
#define multiplyAdd coopMatMulAddNV
#endif
