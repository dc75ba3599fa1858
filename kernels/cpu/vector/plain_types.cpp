// Conversions and products for f32, f16 and bf16. All arithmetic is in f32.

#include "kernels/cpu/vector/lanes.h"
#include "kernels/cpu/vector/tables.h"

#include <algorithm>

namespace opscope::cpu::OPSCOPE_ISA {
namespace {

struct F32 {
    using Stored = float;
    static Floats decode(Floats stored) { return stored; }
    static Floats encode(Floats values) { return values; }
};

struct F16 {
    using Stored = uint16_t;
    OPSCOPE_INLINE static Floats decode(Halves stored) { return fromHalves(stored); }
    OPSCOPE_INLINE static Halves encode(Floats values) { return toHalves(values); }
};

struct Bf16 {
    using Stored = uint16_t;
    static Floats decode(Halves stored) { return bfloatToFloat<Floats>(widen(stored)); }
    static Halves encode(Floats values) { return narrow(floatToBfloat<Words>(values)); }
};

struct I32 {
    using Stored = int32_t;
    static Floats decode(Ints stored) { return toFloats(stored); }
    static Ints encode(Floats values) { return __builtin_convertvector(values, Ints); }
};

template <class T>
constexpr size_t kSize = sizeof(typename T::Stored);

template <class T>
OPSCOPE_INLINE Floats loadVector(const std::byte* row, int64_t first) {
    return T::decode(loadAs<Vector<typename T::Stored>>(row + first * kSize<T>));
}

/// Up to a vector of values that are `stride` bytes apart, and zeros.
template <class T>
OPSCOPE_INLINE Floats loadSome(const std::byte* from, size_t stride, int64_t count) {
    using Stored = typename T::Stored;
    return [&]<size_t... Lane>(std::index_sequence<Lane...>) OPSCOPE_INLINE_LAMBDA {
        return T::decode(Vector<Stored>{
            (int64_t{Lane} < count ? loadAs<Stored>(from + Lane * stride) : Stored{})...});
    }(std::make_index_sequence<kLanes>{});
}

template <class T>
[[gnu::noinline]] Floats loadRest(const std::byte* from, size_t stride, int64_t count) {
    return loadSome<T>(from, stride, count);
}

template <class T>
void load(const std::byte* from, size_t stride, int64_t count, float* to) {
    int64_t first = 0;
    if (stride == kSize<T>) {
#pragma GCC unroll 4
        for (; first + kLanes <= count; first += kLanes) {
            storeAs(to + first, loadVector<T>(from, first));
        }
    } else if (stride == 0) {
        const Floats same = splat(loadSome<T>(from, 0, 1)[0]);
        forVectors(count, [=](auto at) { at.store(to, same); });
        return;
    }
    for (; first + kLanes <= count; first += kLanes) {
        storeAs(to + first, loadSome<T>(from + first * stride, stride, kLanes));
    }
    if (first < count) {
        storeFirst(to + first, count - first,
                   loadRest<T>(from + first * stride, stride, count - first));
    }
}

template <class T>
void store(const float* from, int64_t count, std::byte* to, size_t stride) {
    int64_t first = 0;
    for (; stride == kSize<T> && first + kLanes <= count; first += kLanes) {
        storeAs(to + first * kSize<T>, T::encode(loadAs<Floats>(from + first)));
    }
    for (; first < count; first += kLanes) {
        const int64_t taken = std::min<int64_t>(kLanes, count - first);
        const auto encoded = T::encode(loadFirst(from + first, taken));
        for (int64_t lane = 0; lane < taken; ++lane) {
            storeAs(to + (first + lane) * stride, encoded[lane]);
        }
    }
}

template <class T>
void decode(const Matrix& rows, float* out, int64_t outStride) {
    for (int64_t row = 0; row < rows.rows; ++row) {
        load<T>(rows.row(row), kSize<T>, rows.width, out + row * outStride);
    }
}

const float* floatsOf(const std::byte* column) { return reinterpret_cast<const float*>(column); }

/// Four rows times `Columns` columns over values [begin, end), with the lanes along the rows.
template <class T, int Columns>
void dotTile(const Product& product, int64_t row, int64_t column, int64_t begin, int64_t end) {
    constexpr int64_t lineValues = 64 / kSize<T>;
    const auto rows = rowsFrom<4>(product.weights, row);
    std::array<std::array<Floats, 4>, Columns> sums{};
    const auto add = [&](auto weightsOf, auto valuesOf) OPSCOPE_INLINE_LAMBDA {
        OPSCOPE_UNROLL
        for (int r = 0; r < 4; ++r) {
            const Floats weights = weightsOf(rows[r]);
            OPSCOPE_UNROLL
            for (int c = 0; c < Columns; ++c) {
                sums[c][r] += weights * valuesOf(floatsOf(product.columns[column + c]));
            }
        }
    };
    const auto addVector = [&](int64_t at) OPSCOPE_INLINE_LAMBDA {
        add([=](const std::byte* weights)
                OPSCOPE_INLINE_LAMBDA { return loadVector<T>(weights, at); },
            [=](const float* values) { return loadAs<Floats>(values + at); });
    };
    // A short stretch ends before the processor has seen where it leads, so fetch the next rows.
    const int64_t bytes = (end - begin) * kSize<T>;
    const size_t ahead = end < product.weights.width ? bytes
                         : begin > 0 || bytes <= 4096
                             ? 4 * product.weights.stride * divideUp(1024, bytes) - begin * kSize<T>
                             : 1024;
    // Each pass over the rows fetches its share of them, which keeps memory evenly busy.
    const int64_t firstFetched = divideUp(4 * column, std::ssize(product.columns));
    const int64_t endFetched = divideUp(4 * (column + Columns), std::ssize(product.columns));
    int64_t at = begin;
    for (; at + lineValues <= end; at += lineValues) {
        OPSCOPE_UNROLL
        for (int r = 0; r < 4; ++r) {
            if (r >= firstFetched && r < endFetched) {
                prefetch(rows[r], at * kSize<T> + ahead);
            }
        }
        OPSCOPE_UNROLL
        for (int64_t step = 0; step < lineValues; step += kLanes) {
            addVector(at + step);
        }
    }
    for (; at + kLanes <= end; at += kLanes) {
        addVector(at);
    }
    if (at < end) {
        add(
            [=](const std::byte* weights) {
                return loadRest<T>(weights + at * kSize<T>, kSize<T>, end - at);
            },
            [=](const float* values) { return loadFirst(values + at, end - at); });
    }
    OPSCOPE_UNROLL
    for (int c = 0; c < Columns; ++c) {
        float* out = product.out + (column + c) * product.outStride + row;
        const auto earlier = begin == 0 ? Vector<float, 4>{} : loadAs<Vector<float, 4>>(out);
        storeAs(out, earlier + sumsOf(sums[c]));
    }
}

template <class T>
void multiplyByDots(const Product& product) {
    const int64_t columns = std::ssize(product.columns);
    const int64_t depth = product.weights.width;
    // Several columns stay in the first-level cache only over a part of their length.
    const int64_t step = columns == 1 ? depth : std::max<int64_t>(512, 4096 / columns / 64 * 64);
    for (int64_t row = 0; row < product.weights.rows; row += 4) {
        for (int64_t begin = 0; begin < depth; begin += step) {
            forPieces<kRegisters / 8, 2, 1>(0, columns, [&]<int Columns>(int64_t column) {
                dotTile<T, Columns>(product, row, column, begin, std::min(begin + step, depth));
            });
        }
    }
}

/// out[c] += the sum of the panel's rows, each times one value of column c, from `offset` on.
template <class T, int Vectors, int Columns>
void mixTile(const Matrix& panel, const std::byte* const* columns, int64_t offset, float* out,
             int64_t outStride, bool isFirst) {
    std::array<std::array<Floats, Vectors>, Columns> sums{};
    const std::byte* row = panel.data;
#pragma GCC unroll 2
    for (int64_t i = offset; i < offset + panel.rows; ++i, row += panel.stride) {
        std::array<Floats, Vectors> weights;
        OPSCOPE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
            weights[v] = loadVector<T>(row, v * kLanes);
        }
        OPSCOPE_UNROLL
        for (int c = 0; c < Columns; ++c) {
            const Floats value = splat(floatsOf(columns[c])[i]);
            OPSCOPE_UNROLL
            for (int v = 0; v < Vectors; ++v) {
                sums[c][v] += weights[v] * value;
            }
        }
    }
    OPSCOPE_UNROLL
    for (int c = 0; c < Columns; ++c) {
        OPSCOPE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
            float* sum = out + c * outStride + v * kLanes;
            storeAs(sum, isFirst ? sums[c][v] : loadAs<Floats>(sum) + sums[c][v]);
        }
    }
}

template <class T>
void mixRows(const Product& product) {
    forPieces<6, 4, 2, 1>(0, std::ssize(product.columns), [&]<int Columns>(int64_t column) {
        constexpr int widest = Columns > 2 ? kTileVectors : 8 / Columns;
        forPieces<widest, std::max(widest / 2, 1), 1>(
            0, product.weights.width / kLanes, [&]<int Vectors>(int64_t vector) {
                Matrix panel = product.weights;
                panel.data += vector * kLanes * kSize<T>;
                mixTile<T, Vectors, Columns>(panel, &product.columns[column], 0,
                                             product.out + column * product.outStride +
                                                 vector * kLanes,
                                             product.outStride, false);
            });
    });
}

/// Writes values [begin, end) of a vector of rows as panel rows that are kTileRows floats long.
template <class T>
void transpose(const RowPointers& rows, int64_t begin, int64_t end, float* panel) {
    constexpr int64_t step = 16 / kSize<T>;
    int64_t at = begin;
    for (; at + step <= end; at += step) {
        // Every four steps fetch a line of each row, for the next panel.
        OPSCOPE_UNROLL
        for (int i = 0; i < kLanes / 4; ++i) {
            prefetch<2>(rows[at / step % 4 * (kLanes / 4) + i], (at + kPanelDepth) * kSize<T>);
        }
        OPSCOPE_UNROLL
        for (const Words words : loadAcross(rows, at * kSize<T>)) {
            if constexpr (kSize<T> == 4) {
                storeAs(panel, words);
            } else {
                storeAs(panel, T::decode(narrow(words & 0xffffU)));
                storeAs(panel + kTileRows, T::decode(narrow(words >> 16)));
            }
            panel += step / 4 * kTileRows;
        }
    }
    for (; at < end; ++at, panel += kTileRows) {
        Vector<typename T::Stored> stored{};
        for (int lane = 0; lane < kLanes; ++lane) {
            stored[lane] = loadAs<typename T::Stored>(rows[lane] + at * kSize<T>);
        }
        storeAs(panel, T::decode(stored));
    }
}

/// Where the transposed form of a vector of rows starts.
float* panelOf(const Product& product, int64_t vector, int64_t depth) {
    return reinterpret_cast<float*>(product.scratch) + vector / kTileVectors * kTileRows * depth +
           vector % kTileVectors * kLanes;
}

void multiplyPanels(const Product& product, int64_t begin, int64_t depth) {
    const int64_t columns = std::ssize(product.columns);
    const int64_t vectors = divideUp(product.weights.rows, kLanes);
    forPieces<6, 4, 2, 1>(0, columns, [&]<int Columns>(int64_t column) {
        int64_t next = column + Columns;
        forPieces<kTileVectors, 1>(0, vectors, [&]<int Vectors>(int64_t vector) {
            for (int i = 0; i < 2 && next < std::min(columns, column + 2 * Columns); ++i, ++next) {
                for (int64_t at = begin; at < begin + depth; at += 16) {
                    prefetch<2>(product.columns[next], at * sizeof(float));
                }
            }
            const Matrix panel{reinterpret_cast<const std::byte*>(panelOf(product, vector, depth)),
                               kTileRows * sizeof(float), depth};
            mixTile<F32, Vectors, Columns>(panel, &product.columns[column], begin,
                                           product.out + column * product.outStride +
                                               vector * kLanes,
                                           product.outStride, begin == 0);
        });
    });
}

template <class T>
void multiply(const Product& product) {
    const Matrix& weights = product.weights;
    // Transposing pays only when it serves many columns and fills the lanes.
    if (std::ssize(product.columns) <= kFewColumns || weights.rows <= kLanes / 2) {
        multiplyByDots<T>(product);
        return;
    }
    for (int64_t begin = 0; begin < weights.width; begin += kPanelDepth) {
        const int64_t depth = std::min(kPanelDepth, weights.width - begin);
        for (int64_t row = 0; row < weights.rows; row += kLanes) {
            transpose<T>(rowsFrom(weights, row), begin, begin + depth,
                         panelOf(product, row / kLanes, depth));
        }
        multiplyPanels(product, begin, depth);
    }
}

template <class T>
constexpr TypeKernels floatType(std::string_view name) {
    return {.name = name,
            .decode = decode<T>,
            .multiply = multiply<T>,
            .load = load<T>,
            .store = store<T>,
            .mixRows = mixRows<T>};
}

constexpr std::array kTypes{
    floatType<F32>("f32"), floatType<F16>("f16"), floatType<Bf16>("bf16"),
    TypeKernels{.name = "i32", .decode = decode<I32>, .load = load<I32>, .store = store<I32>}};

} // namespace

std::span<const TypeKernels> plainTypes() { return kTypes; }

} // namespace opscope::cpu::OPSCOPE_ISA
