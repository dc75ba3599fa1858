#pragma once

#include "kernels/plugin/graph_walk.h"
#include "kernels/quant/types.h"

#include <array>
#include <string>
#include <vector>

namespace opscope::vulkan {

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}
constexpr int64_t roundUp(int64_t value, int64_t step) { return divideUp(value, step) * step; }

/// A tensor in device memory. Without a type it is absent, or plain memory if it has an address.
struct Operand {
    const TypeInfo* type = nullptr;
    std::array<int64_t, 4> ne{1, 1, 1, 1};
    std::array<uint64_t, 4> nb{};
    uint64_t address = 0;
    uint64_t copyStride = 0;

    /// Both still lack an address.
    static Operand like(const OpscopeTensor& tensor);
    static Operand dense(std::string_view type, const std::array<int64_t, 4>& ne);

    int64_t rows() const { return ne[1] * ne[2] * ne[3]; }
    int64_t values() const { return ne[0] * rows(); }
    /// Of a dense tensor.
    uint64_t bytes() const { return nb[3] * ne[3]; }
    bool isQuantised() const { return type != nullptr && type->isQuantised(); }
    Operand swapped(size_t axis, size_t other) const;

    /// The specialisation constants of TENSOR in shaders/base.glsl.
    std::array<uint32_t, 10> constants() const;
};

} // namespace opscope::vulkan
