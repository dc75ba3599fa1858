#pragma once

// The thin layer under every kernel, and the only file that knows an instruction set. Arithmetic
// comes from the compiler's vector types; the functions here are what those cannot say.

#include "kernels/quant/half.h"
#include "kernels/quant/scalar_block.h"

#include <array>
#include <utility>

#if defined(OPSCOPE_AVX512)
#define OPSCOPE_ISA avx512
#elif defined(OPSCOPE_AVX2)
#define OPSCOPE_ISA avx2
#else
#define OPSCOPE_ISA baseline
#endif

#if defined(OPSCOPE_AVX512) || defined(OPSCOPE_AVX2)
// GCC's own intrinsics start from undefined vectors, and GCC 12 warns about them (GCC bug 105593).
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

namespace opscope::cpu::OPSCOPE_ISA {

/// How four products of bytes are added to a 32-bit lane.
enum class ByteDot {
    Exact,      ///< In one step.
    Wrapping,   ///< In two 16-bit halves that may wrap around, and are then widened.
    Saturating, ///< As Wrapping, but a pair of products saturates first.
};

#if defined(OPSCOPE_AVX512)
constexpr int kLanes = 16;
constexpr int kRegisters = 32;
constexpr ByteDot kByteDot = ByteDot::Exact;
#elif defined(OPSCOPE_AVX2)
constexpr int kLanes = 8;
constexpr int kRegisters = 16;
constexpr ByteDot kByteDot = ByteDot::Saturating;
#else
constexpr int kLanes = 4;
constexpr int kRegisters = 16;
constexpr ByteDot kByteDot = ByteDot::Wrapping;
#endif

template <class T, int Count>
struct VectorType {
    using Type [[gnu::vector_size(sizeof(T) * Count)]] = T;
};
template <class T, int Count = kLanes>
using Vector = typename VectorType<T, Count>::Type;

using Floats = Vector<float>;
using Words = Vector<uint32_t>;
using Ints = Vector<int32_t>;
using Halves = Vector<uint16_t>;
using Shorts = Vector<uint16_t, 2 * kLanes>;
using Bytes = Vector<uint8_t, 4 * kLanes>;

template <class To, class From>
OPSCOPE_INLINE To as(From from) {
    return __builtin_bit_cast(To, from);
}

/// Ends an expression here. GCC would otherwise regroup a chain of sums and spill all its terms.
template <class V>
OPSCOPE_INLINE V settled(V vector) {
#if defined(__x86_64__)
    asm("" : "+v"(vector));
#endif
    return vector;
}

OPSCOPE_INLINE Floats splat(float value) { return value - Floats{}; }
OPSCOPE_INLINE Words splat(uint32_t value) { return value + Words{}; }
OPSCOPE_INLINE Floats toFloats(Ints values) { return __builtin_convertvector(values, Floats); }

/// Lane i of the result is lane `pick(i)` of the two vectors laid end to end.
template <auto pick, class V>
OPSCOPE_INLINE V shuffle(V first, V second) {
    return [&]<size_t... Lane>(std::index_sequence<Lane...>) OPSCOPE_INLINE_LAMBDA {
        return __builtin_shufflevector(first, second, pick(Lane)...);
    }(std::make_index_sequence<sizeof(V) / sizeof(first[0])>{});
}

template <int Distance>
constexpr int laneAcross(int lane) {
    return lane ^ Distance;
}
template <int Distance, class V>
OPSCOPE_INLINE V swapLanes(V vector) {
    return shuffle<laneAcross<Distance>>(vector, vector);
}

#if defined(OPSCOPE_AVX512)

OPSCOPE_INLINE __m512i raw(Words words) { return as<__m512i>(words); }

/// Each 16 bytes of the result come from the same offset of every fourth row.
OPSCOPE_INLINE Words loadQuarters(const std::byte* const* rows, size_t offset) {
    __m512i all = _mm512_castsi128_si512(loadAs<__m128i>(rows[0] + offset));
    all = _mm512_inserti32x4(all, loadAs<__m128i>(rows[4] + offset), 1);
    all = _mm512_inserti32x4(all, loadAs<__m128i>(rows[8] + offset), 2);
    return as<Words>(_mm512_inserti32x4(all, loadAs<__m128i>(rows[12] + offset), 3));
}

/// The first `count` lanes, and zeros.
OPSCOPE_INLINE Floats loadFirst(const void* memory, int64_t count) {
    return _mm512_maskz_loadu_ps((1U << count) - 1, memory);
}
OPSCOPE_INLINE void storeFirst(void* memory, int64_t count, Floats values) {
    _mm512_mask_storeu_ps(memory, (1U << count) - 1, values);
}

OPSCOPE_INLINE Floats minimum(Floats a, Floats b) { return _mm512_min_ps(a, b); }
OPSCOPE_INLINE Floats maximum(Floats a, Floats b) { return _mm512_max_ps(a, b); }

OPSCOPE_INLINE Words widen(Halves halves) {
    return as<Words>(_mm512_cvtepu16_epi32(as<__m256i>(halves)));
}
OPSCOPE_INLINE Halves narrow(Words words) { return as<Halves>(_mm512_cvtepi32_epi16(raw(words))); }
OPSCOPE_INLINE Ints loadSignedBytes(const void* memory) {
    return as<Ints>(_mm512_cvtepi8_epi32(loadAs<__m128i>(memory)));
}
OPSCOPE_INLINE void storeLowBytes(void* memory, Words words) {
    storeAs(memory, _mm512_cvtepi32_epi8(raw(words)));
}
OPSCOPE_INLINE Floats fromHalves(Halves halves) { return _mm512_cvtph_ps(as<__m256i>(halves)); }
OPSCOPE_INLINE Halves toHalves(Floats values) {
    return as<Halves>(_mm512_maskz_cvtps_ph(0xffff, values, _MM_FROUND_TO_NEAREST_INT));
}

// These three mean in each lane what they mean in quant::ScalarBlock.
OPSCOPE_INLINE Words gather(const uint32_t* table, Words index) {
    // With a mask that it can see, GCC lets the result wait for whatever its register held before.
    __mmask16 all = 0xffff;
    asm("" : "+k"(all));
    return as<Words>(
        _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), all, raw(index), table, 4));
}
OPSCOPE_INLINE Words lookUp(const quant::ByteTable& table, Words quads) {
    return as<Words>(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(as<__m128i>(table)), raw(quads)));
}
OPSCOPE_INLINE Words setWhere(Words quads, int bit, Words flags, int first) {
    const __m512i starts = _mm512_set4_epi32(0x0c0c0c0c, 0x08080808, 0x04040404, 0);
    const __m512i spread =
        _mm512_shuffle_epi8(raw(flags), raw(as<Words>(starts) + quant::inEveryByte(first / 8)));
    const __mmask64 isSet = _mm512_test_epi8_mask(spread, raw(splat(0x08040201U << first % 8)));
    return as<Words>(_mm512_mask_add_epi8(raw(quads), isSet, raw(quads),
                                          raw(splat(quant::inEveryByte(1U << bit)))));
}

/// Adds unsigned codes times signed activations to partial sums, as kByteDot says.
OPSCOPE_INLINE Words addDot(Words partial, Words codes, Words activations) {
    return as<Words>(_mm512_dpbusd_epi32(raw(partial), raw(codes), raw(activations)));
}
OPSCOPE_INLINE Ints finishDot(Words partial) { return as<Ints>(partial); }

#elif defined(OPSCOPE_AVX2)

OPSCOPE_INLINE __m256i raw(Words words) { return as<__m256i>(words); }

OPSCOPE_INLINE Words loadQuarters(const std::byte* const* rows, size_t offset) {
    return as<Words>(
        _mm256_set_m128i(loadAs<__m128i>(rows[4] + offset), loadAs<__m128i>(rows[0] + offset)));
}

OPSCOPE_INLINE Floats loadFirst(const void* memory, int64_t count) {
    const Ints wanted = Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int32_t>(count);
    return _mm256_maskload_ps(static_cast<const float*>(memory), as<__m256i>(wanted));
}

OPSCOPE_INLINE Floats minimum(Floats a, Floats b) { return _mm256_min_ps(a, b); }
OPSCOPE_INLINE Floats maximum(Floats a, Floats b) { return _mm256_max_ps(a, b); }

OPSCOPE_INLINE Words widen(Halves halves) {
    return as<Words>(_mm256_cvtepu16_epi32(as<__m128i>(halves)));
}
OPSCOPE_INLINE Halves narrow(Words words) {
    return as<Halves>(_mm_packus_epi32(_mm256_castsi256_si128(raw(words)),
                                       _mm256_extracti128_si256(raw(words), 1)));
}
OPSCOPE_INLINE Ints loadSignedBytes(const void* memory) {
    return as<Ints>(_mm256_cvtepi8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(memory))));
}
OPSCOPE_INLINE void storeLowBytes(void* memory, Words words) {
    const Words picked = as<Words>(_mm256_shuffle_epi8(raw(words), raw(splat(0x0c080400U))));
    const __m256i joined = _mm256_permutevar8x32_epi32(raw(picked), raw(Words{0, 4}));
    _mm_storel_epi64(static_cast<__m128i*>(memory), _mm256_castsi256_si128(joined));
}
OPSCOPE_INLINE Floats fromHalves(Halves halves) { return _mm256_cvtph_ps(as<__m128i>(halves)); }
OPSCOPE_INLINE Halves toHalves(Floats values) {
    return as<Halves>(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

OPSCOPE_INLINE Words gather(const uint32_t* table, Words index) {

    return as<Words>(_mm256_mask_i32gather_epi32(_mm256_setzero_si256(),
                                                 reinterpret_cast<const int*>(table), raw(index),
                                                 raw(settled(splat(~0U))), 4));
}
OPSCOPE_INLINE Words lookUp(const quant::ByteTable& table, Words quads) {
    return as<Words>(
        _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(as<__m128i>(table)), raw(quads)));
}
OPSCOPE_INLINE Words setWhere(Words quads, int bit, Words flags, int first) {
    const Words starts{0, 0x04040404, 0x08080808, 0x0c0c0c0c,
                       0, 0x04040404, 0x08080808, 0x0c0c0c0c};
    const Words spread =
        as<Words>(_mm256_shuffle_epi8(raw(flags), raw(starts + quant::inEveryByte(first / 8))));
    const __m256i picked = raw(spread & 0x08040201U << first % 8);
    const __m256i value = raw(splat(quant::inEveryByte(1U << bit)));
    // A flag of the low nibble is a positive byte, and one of the high nibble is at least `value`.
    return quads | as<Words>(first % 8 == 0 ? _mm256_sign_epi8(value, picked)
                                            : _mm256_min_epu8(value, picked));
}

OPSCOPE_INLINE Words addDot(Words partial, Words codes, Words activations) {
    return as<Words>(
        _mm256_add_epi16(raw(partial), _mm256_maddubs_epi16(raw(codes), raw(activations))));
}
OPSCOPE_INLINE Ints finishDot(Words partial) {
    return as<Ints>(_mm256_madd_epi16(raw(partial), _mm256_set1_epi16(1)));
}

#else

OPSCOPE_INLINE Words loadQuarters(const std::byte* const* rows, size_t offset) {
    return loadAs<Words>(rows[0] + offset);
}

OPSCOPE_INLINE Floats loadFirst(const void* memory, int64_t count) {
    Floats values{};
    std::memcpy(&values, memory, count * sizeof(float));
    return values;
}

OPSCOPE_INLINE Floats minimum(Floats a, Floats b) { return a < b ? a : b; }
OPSCOPE_INLINE Floats maximum(Floats a, Floats b) { return a > b ? a : b; }

OPSCOPE_INLINE Words widen(Halves halves) { return __builtin_convertvector(halves, Words); }
OPSCOPE_INLINE Halves narrow(Words words) { return __builtin_convertvector(words, Halves); }
OPSCOPE_INLINE Ints loadSignedBytes(const void* memory) {
    return __builtin_convertvector(loadAs<Vector<int8_t>>(memory), Ints);
}
OPSCOPE_INLINE void storeLowBytes(void* memory, Words words) {
    storeAs(memory, __builtin_convertvector(words, Vector<uint8_t>));
}
OPSCOPE_INLINE Floats fromHalves(Halves halves) { return halfToFloat<Floats>(widen(halves)); }
OPSCOPE_INLINE Halves toHalves(Floats values) { return narrow(floatToHalf<Words>(values)); }

inline Words gather(const uint32_t* table, Words index) {
    return Words{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}
[[gnu::noinline]] inline Words lookUp(const quant::ByteTable& table, Words quads) {
    const auto lane = [&](int i) { return quant::ScalarBlock::lookUp(table, quads[i]); };
    return Words{lane(0), lane(1), lane(2), lane(3)};
}
OPSCOPE_INLINE Words setWhere(Words quads, int bit, Words flags, int first) {
    const Words four = flags >> first & 15U;
    const Words two = four | four << 14;
    return quads | ((two | two << 7) & quant::inEveryByte(1)) << bit;
}

OPSCOPE_INLINE Words addDot(Words partial, Words codes, Words activations) {
    using Signed = Vector<int16_t, 2 * kLanes>;
    const auto even = as<Shorts>(as<Signed>(as<Shorts>(activations) << 8) >> 8);
    const auto odd = as<Shorts>(as<Signed>(activations) >> 8);
    return as<Words>(as<Shorts>(partial) + (as<Shorts>(codes) & 0xff) * even +
                     (as<Shorts>(codes) >> 8) * odd);
}
OPSCOPE_INLINE Ints finishDot(Words partial) {
    return (as<Ints>(partial << 16) >> 16) + (as<Ints>(partial) >> 16);
}

#endif

#ifndef OPSCOPE_AVX512
OPSCOPE_INLINE void storeFirst(void* memory, int64_t count, Floats values) {
    // A masked store is slower than this on AMD processors.
    const auto* lanes = reinterpret_cast<const float*>(&values);
    int64_t done = 0;
    OPSCOPE_UNROLL
    for (int step = kLanes / 2; step > 0; step /= 2) {
        if ((count & step) != 0) {
            std::memcpy(static_cast<float*>(memory) + done, &lanes[done], step * sizeof(float));
            done += step;
        }
    }
}
#endif

/// The partial sums of signed codes times activations, for codes that addDot would saturate on.
#ifdef OPSCOPE_AVX2
OPSCOPE_INLINE Words signedDot(Words codes, Words activations) {
    return as<Words>(_mm256_maddubs_epi16(_mm256_abs_epi8(raw(codes)),
                                          _mm256_sign_epi8(raw(activations), raw(codes))));
}
#else
Words signedDot(Words codes, Words activations);
#endif

} // namespace opscope::cpu::OPSCOPE_ISA
