#pragma once

#include "kernels/cuda/device/view.h"
#include "kernels/quant/types.h"

namespace opscope::cuda {

using Shape = std::array<int64_t, 4>;

/// Kernels number their threads, rows and values with 32 bits. Refuses more.
int asCount(int64_t count);

/// A tensor on the device, as the host sees it.
struct Operand {
    std::byte* data = nullptr;
    int64_t copyStride = 0;
    Shape ne{};
    Shape nb{};
    const TypeInfo* type = nullptr;
    bool isConstant = false; ///< No kernel of the graph writes it.

    /// Without memory.
    static Operand contiguous(const TypeInfo& type, const Shape& ne);

    int64_t rows() const { return ne[1] * ne[2] * ne[3]; }
    bool is(std::string_view name) const { return type->name == name; }
    bool isFloat() const { return !type->isQuantised() && !type->isInteger; }
    bool hasDenseRows() const { return nb[0] == static_cast<int64_t>(type->blockBytes); }
    bool isContiguous() const;
    /// Whether every row of every copy starts at a multiple of `bytes`.
    bool isAligned(int64_t bytes) const;
    /// The same memory, which must be contiguous.
    Operand reshaped(const Shape& shape) const;
    /// As one matrix, which it must be contiguous for.
    Operand flattened() const { return reshaped({ne[0], rows(), 1, 1}); }

    /// Refuses a type or a layout that kernels cannot read.
    View view() const;
    OctetGrid octets() const;
};

} // namespace opscope::cuda
