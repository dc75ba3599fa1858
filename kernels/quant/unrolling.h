#pragma once

// Decoding is only fast once every offset and shift has been folded into a constant.
#ifdef __OPTIMIZE__
#define OPSCOPE_INLINE [[gnu::always_inline]] inline
#define OPSCOPE_INLINE_LAMBDA __attribute__((always_inline))
#define OPSCOPE_UNROLL _Pragma("GCC unroll 64")
#else
#define OPSCOPE_INLINE inline
#define OPSCOPE_INLINE_LAMBDA
#define OPSCOPE_UNROLL
#endif
