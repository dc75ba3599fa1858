#pragma once

// Products of unsigned weight codes and 8-bit activations. Each lane is one row of the weights, so
// no sum ever crosses lanes. Nothing here knows a format: only its Scheme.

#include "kernels/cpu/vector/lanes.h"
#include "kernels/cpu/vector/math.h"
#include "kernels/cpu/vector/tables.h"

#include <algorithm>

namespace opscope::cpu::OPSCOPE_ISA {

/// Activations share a scale, and weights are unpacked, in slices of this many values.
constexpr int kSliceValues = 32;
constexpr int kSliceQuads = kSliceValues / 4;
constexpr int kChunkSlices = kChunkValues / kSliceValues;

/// How a format's sums are taken. Formats with equal schemes share all code but their decoding.
struct Scheme {
    int groupQuads;
    int runQuads;   ///< How many quads a partial sum can take without losing its value.
    bool hasStarts; ///< Partial sums start at -zero * activations, which takes the zero out.
    bool hasOffsets;
    bool isSigned; ///< Codes would saturate, so the zero is taken out of them instead.
    int groups = kSliceQuads / groupQuads;
};

template <class F>
constexpr Scheme schemeOf() {
    constexpr int largestPair = 2 * 127;
    const bool isSigned = kByteDot == ByteDot::Saturating && F::maxCode * largestPair > INT16_MAX;
    const int reach = std::max(F::zero, F::maxCode - F::zero);
    int runQuads = F::groupValues / 4;
    while (kByteDot != ByteDot::Exact && runQuads * reach * largestPair > INT16_MAX) {
        runQuads /= 2;
    }
    return {F::groupValues / 4, runQuads, F::zero != 0 && !isSigned, F::hasOffset, isSigned};
}

/// One slice of a column.
template <Scheme S>
struct Activations {
    static constexpr int starts = S.hasStarts ? kSliceQuads / S.runQuads : 0;

    std::array<uint32_t, kSliceQuads> quads;
    /// The scale, each run's start and each group's scaled sum, as far as the scheme has them.
    std::array<uint32_t, 1 + starts + (S.hasOffsets ? S.groups : 0)> extras;

    OPSCOPE_INLINE float scale() const { return loadAs<float>(&extras[0]); }
    OPSCOPE_INLINE uint32_t start(int run) const { return S.hasStarts ? extras[1 + run] : 0; }
    OPSCOPE_INLINE float sum(int group) const { return loadAs<float>(&extras[1 + starts + group]); }
};

/// One slice of a vector of rows.
template <Scheme S>
struct Unpacked {
    static constexpr int factorCount = S.groups * (S.hasOffsets ? 2 : 1);

    std::array<Words, kSliceQuads> codes;
    /// Each group's scale, and then each group's offset.
    std::array<Floats, factorCount> factors;
};

using QuadPairs = Vector<int16_t, 8>;

/// For each run of `Run` quads, the sum of their first two bytes and the sum of their last two.
template <int Run>
OPSCOPE_INLINE std::array<QuadPairs, 2> runSums(const void* quads) {
    std::array<QuadPairs, 2> sums;
    OPSCOPE_UNROLL
    for (int half = 0; half < 2; ++half) {
        const auto bytes =
            loadAs<Vector<uint16_t, 8>>(static_cast<const std::byte*>(quads) + 16 * half);
        sums[half] = (as<QuadPairs>(bytes << 8) >> 8) + (as<QuadPairs>(bytes) >> 8);
    }
    if constexpr (Run == 8) {
        sums[0] += sums[1];
    }
    OPSCOPE_UNROLL
    for (QuadPairs& sum : sums) {
        if constexpr (Run >= 2) {
            sum += as<QuadPairs>(swapLanes<1>(as<Vector<uint32_t, 4>>(sum)));
        }
        if constexpr (Run >= 4) {
            sum += as<QuadPairs>(swapLanes<2>(as<Vector<uint32_t, 4>>(sum)));
        }
    }
    return sums;
}

template <Scheme S>
OPSCOPE_INLINE void addSums(Activations<S>& slice, int zero) {
    if constexpr (S.hasStarts) {
        const auto sums = runSums<S.runQuads>(&slice.quads);
        OPSCOPE_UNROLL
        for (int quad = 0; quad < kSliceQuads; quad += S.runQuads) {
            const int first = -zero * sums[quad / 4][quad % 4 * 2];
            const int second = -zero * sums[quad / 4][quad % 4 * 2 + 1];
            slice.extras[1 + quad / S.runQuads] =
                kByteDot == ByteDot::Exact
                    ? first + second
                    : (first & 0xffffU) | static_cast<uint32_t>(second) << 16;
        }
    }
    if constexpr (S.hasOffsets) {
        const auto sums = runSums<S.groupQuads>(&slice.quads);
        OPSCOPE_UNROLL
        for (int group = 0; group < S.groups; ++group) {
            storeAs(&slice.extras[1 + slice.starts + group],
                    slice.scale() * static_cast<float>(sums[group][0] + sums[group][1]));
        }
    }
}

template <Scheme S, int Interleave>
[[gnu::noinline]] void quantise(const float* values, int64_t count, std::byte* activations,
                                int zero) {
    const std::span slices(reinterpret_cast<Activations<S>*>(activations), count / kSliceValues);
    for (Activations<S>& slice : slices) {
        Floats largest{};
        OPSCOPE_UNROLL
        for (int i = 0; i < kSliceValues; i += kLanes) {
            largest = maximum(largest, absolute(loadAs<Floats>(values + i)));
        }
        const float top = largestOf(largest);
        const float inverse = top > 0x1p-120F ? 127 / top : 0;
        storeAs(&slice.extras[0], top * (1.0F / 127));
        OPSCOPE_UNROLL
        for (int i = 0; i < kSliceValues; i += kLanes) {
            storeLowBytes(&slice.quads[i / 4],
                          as<Words>(loadAs<Floats>(values + i) * inverse + kRounder));
        }
        values += kSliceValues;
    }
    // A second pass, because loading what narrower stores have just written would stall.
    for (Activations<S>& slice : slices) {
        if constexpr (Interleave > 1) {
            using Sixteen = Vector<uint8_t, 16>;
            const auto low = loadAs<Sixteen>(&slice.quads[0]);
            const auto high = loadAs<Sixteen>(&slice.quads[4]);
            storeAs(&slice.quads[0],
                    shuffle<[](int i) { return quant::valueIndex(Interleave, i / 4, i % 4); }>(
                        low, high));
            storeAs(&slice.quads[4],
                    shuffle<[](int i) { return quant::valueIndex(Interleave, 4 + i / 4, i % 4); }>(
                        low, high));
        }
        addSums(slice, zero);
    }
}

template <class T, int Vectors, int Columns>
using Tile = std::array<std::array<T, Vectors>, Columns>;

/// The integer products of one group. `codesAt(vector, quad)` gives the codes of a slice.
template <Scheme S, int Vectors, size_t Columns>
OPSCOPE_INLINE auto dotGroup(auto codesAt, const std::array<const Activations<S>*, Columns>& slices,
                             int group) {
    Tile<Ints, Vectors, Columns> dots{};
    Tile<Words, Vectors, Columns> partial{};
    OPSCOPE_UNROLL
    for (int step = 0; step < S.groupQuads; ++step) {
        const int quad = group * S.groupQuads + step;
        std::array<Words, Vectors> codes;
        OPSCOPE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
            codes[v] = codesAt(v, quad);
        }
        OPSCOPE_UNROLL
        for (size_t c = 0; c < Columns; ++c) {
            const Words activations = splat(slices[c]->quads[quad]);
            OPSCOPE_UNROLL
            for (int v = 0; v < Vectors; ++v) {
                Words& sum = partial[c][v];
                if (step % S.runQuads == 0) {
                    sum = splat(slices[c]->start(quad / S.runQuads));
                }
                if constexpr (S.isSigned) {
                    sum = signedDot(codes[v], activations);
                } else {
                    sum = settled(addDot(sum, codes[v], activations));
                }
                if ((step + 1) % S.runQuads == 0) {
                    dots[c][v] = settled(dots[c][v] + finishDot(sum));
                }
            }
        }
    }
    return dots;
}

/// Adds one chunk's products to `out`. The vectors of the panel are kChunkSlices apart.
template <Scheme S, int Vectors, int Columns>
[[gnu::noinline]] void multiplyTile(const Unpacked<S>* panel, int64_t sliceCount,
                                    const std::byte* const* columns, size_t chunkOffset, float* out,
                                    int64_t outStride) {
    std::array<const Activations<S>*, Columns> slices;
    Tile<Floats, Vectors, Columns> sums;
    const auto forTile = [](auto body) OPSCOPE_INLINE_LAMBDA {
        OPSCOPE_UNROLL
        for (int i = 0; i < Vectors * Columns; ++i) {
            body(i / Vectors, i % Vectors);
        }
    };
    forTile([&](int c, int v) OPSCOPE_INLINE_LAMBDA {
        slices[c] = reinterpret_cast<const Activations<S>*>(columns[c] + chunkOffset);
        sums[c][v] = loadAs<Floats>(out + c * outStride + v * kLanes);
    });
    for (const auto* end = panel + sliceCount; panel != end; ++panel) {
        OPSCOPE_UNROLL
        for (int group = 0; group < S.groups; ++group) {
            const auto dots = dotGroup<S, Vectors>(
                [=](int v, int quad)
                    OPSCOPE_INLINE_LAMBDA { return panel[v * kChunkSlices].codes[quad]; },
                slices, group);
            forTile([&](int c, int v) OPSCOPE_INLINE_LAMBDA {
                const auto& factors = panel[v * kChunkSlices].factors;
                Floats sum =
                    sums[c][v] + toFloats(dots[c][v]) * (factors[group] * slices[c]->scale());
                if constexpr (S.hasOffsets) {
                    sum += factors[S.groups + group] * slices[c]->sum(group);
                }
                sums[c][v] = settled(sum);
            });
        }
        OPSCOPE_UNROLL
        for (auto& slice : slices) {
            // The next tile's columns usually follow these.
            prefetch(slice++, Columns * kChunkSlices * sizeof(Activations<S>));
        }
    }
    forTile([&](int c, int v)
                OPSCOPE_INLINE_LAMBDA { storeAs(out + c * outStride + v * kLanes, sums[c][v]); });
}

} // namespace opscope::cpu::OPSCOPE_ISA
