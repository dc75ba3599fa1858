#pragma once

// What the host tells kernels about tensors. Every kernel takes one plain struct and the number of
// the copy of the weights. The headers that declare those structs compile without CUDA.

#include "kernels/quant/unrolling.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace opscope::cuda {

constexpr int kWarpLanes = 32;

constexpr int64_t divideUp(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
constexpr int64_t roundUp(int64_t count, int64_t unit) { return divideUp(count, unit) * unit; }

/// A `__global__` function that takes `Args` and the copy.
template <class Args>
struct Kernel {
    const void* address;
};

/// Divides numbers below 2^31 with one multiplication.
class Divisor {
public:
    Divisor() = default;
    explicit Divisor(int64_t divisor)
        : m_divisor(divisor), m_shift(31 + std::bit_width(m_divisor - 1)),
          m_factor(((uint64_t{1} << m_shift) + m_divisor - 1) / m_divisor) {}

    OPSCOPE_INLINE int value() const { return static_cast<int>(m_divisor); }
    OPSCOPE_INLINE int quotient(int number) const {
        return static_cast<int>(uint64_t{m_factor} * static_cast<uint32_t>(number) >> m_shift);
    }
    OPSCOPE_INLINE int rest(int number) const { return number - quotient(number) * value(); }

private:
    uint32_t m_divisor = 1;
    uint32_t m_shift = 31;
    uint32_t m_factor = uint32_t{1} << 31;
};

enum class Scalar : int32_t { F32, F16, Bf16, I8, I16, I32, Blocks };

/// A row's place on axes 1, 2 and 3.
struct RowIndex {
    int i1 = 0;
    int i2 = 0;
    int i3 = 0;
};

/// Kernels work on eight neighbours of a row at a time.
struct Octet {
    std::array<float, 8> values;
};

struct View {
    std::byte* data = nullptr; ///< Null for an optional source that is absent.
    int64_t copyStride = 0;
    std::array<Divisor, 4> ne;
    std::array<int64_t, 4> nb{};
    Scalar type = Scalar::F32;
    bool isVector = false; ///< Rows are whole octets without gaps, at multiples of 16 bytes.

    OPSCOPE_INLINE int width() const { return ne[0].value(); }
    OPSCOPE_INLINE RowIndex indexOf(int row) const {
        const int matrix = ne[1].quotient(row);
        return {ne[1].rest(row), ne[2].rest(matrix), ne[2].quotient(matrix)};
    }
    /// The index to read when this is repeated to fill a larger tensor.
    OPSCOPE_INLINE RowIndex wrapped(RowIndex index) const {
        return {ne[1].rest(index.i1), ne[2].rest(index.i2), ne[3].rest(index.i3)};
    }
    OPSCOPE_INLINE std::byte* row(int copy, RowIndex index) const {
        return data + copy * copyStride + index.i1 * nb[1] + index.i2 * nb[2] + index.i3 * nb[3];
    }
    /// One value of a tensor that is known to hold `T`.
    template <class T>
    OPSCOPE_INLINE T at(int copy, int i0, RowIndex index = {}) const {
        return *reinterpret_cast<const T*>(row(copy, index) + i0 * nb[0]);
    }
};

/// Gives each thread of a grid one octet of one row.
struct OctetGrid {
    Divisor perRow;
    int count = 0;
};

} // namespace opscope::cuda
