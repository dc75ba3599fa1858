#include "kernels/vulkan/plugin/operand.h"

#include <algorithm>

namespace opscope::vulkan {
namespace {

uint32_t numberOf(const TypeInfo* type) {
    constexpr std::array<std::string_view, 5> names{"f32", "f16", "bf16", "i32", "i8"};
    if (type == nullptr) {
        return 0;
    }
    const auto* found = std::ranges::find(names, type->isQuantised() ? "i8" : type->name);
    requireSupport(found != names.end(), "no kernel computes with " + std::string(type->name));
    return found - names.begin() + 1;
}

} // namespace

Operand Operand::like(const OpscopeTensor& tensor) {
    const Operand operand{findType(tensor.type), std::to_array(tensor.ne),
                          std::to_array(tensor.nb)};
    requireSupport(operand.type != nullptr, std::string("no kernel for the type ") + tensor.type);
    requireSupport(!operand.isQuantised() || operand.nb[0] == operand.type->blockBytes,
                   "the blocks of a row must be adjacent");
    return operand;
}

Operand Operand::dense(std::string_view type, const std::array<int64_t, 4>& ne) {
    const TypeInfo* info = findType(type);
    const uint64_t row = info->rowBytes(ne[0]);
    return {info, ne, {info->blockBytes, row, row * ne[1], row * ne[1] * ne[2]}};
}

Operand Operand::swapped(size_t axis, size_t other) const {
    Operand result = *this;
    std::swap(result.ne[axis], result.ne[other]);
    std::swap(result.nb[axis], result.nb[other]);
    return result;
}

std::array<uint32_t, 10> Operand::constants() const {
    std::array<uint32_t, 10> constants{numberOf(type)};
    uint64_t offsets = address | copyStride | 16;
    for (size_t axis = 0; axis < 4; ++axis) {
        const uint64_t stride = ne[axis] > 1 ? nb[axis] : 0;
        requireSupport(std::max<uint64_t>({stride, 2 * uint64_t(ne[axis]), 2 * uint64_t(rows())}) <=
                           UINT32_MAX,
                       "a stride is over 4 GiB, or a tensor has over 2^31 rows or columns");
        constants[2 + axis] = ne[axis];
        constants[6 + axis] = stride;
        offsets |= axis > 0 ? stride : 0;
    }
    constants[1] = offsets & -offsets;
    return constants;
}

} // namespace opscope::vulkan
