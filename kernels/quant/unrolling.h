#pragma once

// Decoding is only fast once every offset and shift has been folded into a constant.
#ifdef __CUDACC__
#define OPSCOPE_INLINE __host__ __device__ __forceinline__
#define OPSCOPE_INLINE_LAMBDA
#define OPSCOPE_UNROLL _Pragma("unroll")
#elif defined(__OPTIMIZE__)
#define OPSCOPE_INLINE [[gnu::always_inline]] inline
#define OPSCOPE_INLINE_LAMBDA __attribute__((always_inline))
#define OPSCOPE_UNROLL _Pragma("GCC unroll 64")
#else
#define OPSCOPE_INLINE inline
#define OPSCOPE_INLINE_LAMBDA
#define OPSCOPE_UNROLL
#endif

// A constant that kernels read. CUDA gives each translation unit its own copy on the device.
#ifdef __CUDACC__
#define OPSCOPE_TABLE static constexpr __device__
#else
#define OPSCOPE_TABLE inline constexpr
#endif
