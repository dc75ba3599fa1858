#pragma once

// Moving values between lanes, and loops over whole and partial vectors.

#include "kernels/cpu/vector/simd.h"

namespace opscope::cpu::OPSCOPE_ISA {

using FourVectors = std::array<Words, 4>;
using RowPointers = std::array<const std::byte*, kLanes>;

/// Takes runs of `Run` lanes from each vector in turn, from one half of every four lanes.
template <int Run, int Half>
constexpr int zippedLane(int lane) {
    const int within = lane % 4;
    return lane - within + 2 * Half + (Run == 1 ? within / 2 : within % 2) +
           within / Run % 2 * kLanes;
}

/// Transposes each 4 x 4 square that the four vectors form.
OPSCOPE_INLINE FourVectors transposeFours(const FourVectors& in) {
    const Words low01 = shuffle<zippedLane<1, 0>>(in[0], in[1]);
    const Words high01 = shuffle<zippedLane<1, 1>>(in[0], in[1]);
    const Words low23 = shuffle<zippedLane<1, 0>>(in[2], in[3]);
    const Words high23 = shuffle<zippedLane<1, 1>>(in[2], in[3]);
    return {shuffle<zippedLane<2, 0>>(low01, low23), shuffle<zippedLane<2, 1>>(low01, low23),
            shuffle<zippedLane<2, 0>>(high01, high23), shuffle<zippedLane<2, 1>>(high01, high23)};
}

/// The four words at `offset` of each row, with a row in each lane.
OPSCOPE_INLINE FourVectors loadAcross(const RowPointers& rows, size_t offset) {
    return transposeFours({loadQuarters(&rows[0], offset), loadQuarters(&rows[1], offset),
                           loadQuarters(&rows[2], offset), loadQuarters(&rows[3], offset)});
}

/// Lanes beyond the matrix repeat its last row.
template <int Count = kLanes>
OPSCOPE_INLINE auto rowsFrom(const auto& matrix, int64_t first) {
    std::array<const std::byte*, Count> rows;
    for (int lane = 0; lane < Count; ++lane) {
        rows[lane] = matrix.row(first + lane < matrix.rows ? first + lane : matrix.rows - 1);
    }
    return rows;
}

/// Combines all lanes whose numbers are equal modulo `Keep`.
template <int Keep = 1, int Distance = kLanes / 2>
OPSCOPE_INLINE Floats fold(Floats values, auto combine) {
    if constexpr (Distance < Keep) {
        return values;
    } else {
        return fold<Keep, Distance / 2>(combine(values, swapLanes<Distance>(values)), combine);
    }
}

inline constexpr auto kAdd = [](Floats a, Floats b) { return a + b; };

OPSCOPE_INLINE float sumOf(Floats values) { return fold(values, kAdd)[0]; }
OPSCOPE_INLINE float largestOf(Floats values) {
    return fold(values, [](Floats a, Floats b) { return maximum(a, b); })[0];
}

/// The sum of each of four vectors.
OPSCOPE_INLINE Vector<float, 4> sumsOf(const std::array<Floats, 4>& vectors) {
    const auto turned = transposeFours({as<Words>(vectors[0]), as<Words>(vectors[1]),
                                        as<Words>(vectors[2]), as<Words>(vectors[3])});
    const Floats sums = fold<4>((as<Floats>(turned[0]) + as<Floats>(turned[1])) +
                                    (as<Floats>(turned[2]) + as<Floats>(turned[3])),
                                kAdd);
    return __builtin_shufflevector(sums, sums, 0, 1, 2, 3);
}

struct WholeVector {
    int64_t first;

    OPSCOPE_INLINE Floats load(const float* array) const { return loadAs<Floats>(array + first); }
    OPSCOPE_INLINE void store(float* array, Floats values) const { storeAs(array + first, values); }
    OPSCOPE_INLINE static Floats padded(Floats values, float /*padding*/) { return values; }
};

struct PartialVector {
    int64_t first;
    int64_t count;

    OPSCOPE_INLINE Floats load(const float* array) const { return loadFirst(array + first, count); }
    OPSCOPE_INLINE void store(float* array, Floats values) const {
        storeFirst(array + first, count, values);
    }
    /// Replaces the lanes that lie past the end.
    OPSCOPE_INLINE Floats padded(Floats values, float padding) const {
        constexpr std::array<int32_t, 16> numbers{0, 1, 2,  3,  4,  5,  6,  7,
                                                  8, 9, 10, 11, 12, 13, 14, 15};
        return loadAs<Ints>(numbers.data()) < static_cast<int32_t>(count) ? values : splat(padding);
    }
};

/// Calls `body` with each place of a vector in [0, count).
OPSCOPE_INLINE void forVectors(int64_t count, auto body) {
    int64_t first = 0;
#pragma GCC unroll 2
    for (; first + kLanes <= count; first += kLanes) {
        body(WholeVector{first});
    }
    if (first < count) {
        body(PartialVector{first, count - first});
    }
}

/// Asks for memory that may lie past the end of its array, where a pointer must not go.
template <int Locality = 3>
OPSCOPE_INLINE void prefetch(const void* base, size_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset), 0,
                       Locality);
}

/// Calls `body.operator()<Count>(first)` for pieces of [first, end), each as large as fits.
template <int Count, int... Smaller>
OPSCOPE_INLINE void forPieces(int64_t first, int64_t end, auto body) {
    for (; first + Count <= end; first += Count) {
        body.template operator()<Count>(first);
    }
    if constexpr (sizeof...(Smaller) > 0) {
        forPieces<Smaller...>(first, end, body);
    }
}

} // namespace opscope::cpu::OPSCOPE_ISA
