#include "kernels/cuda/runtime/operand.h"

#include "kernels/plugin/graph_walk.h"

#include <algorithm>
#include <numeric>

namespace opscope::cuda {
namespace {

Scalar scalarOf(const TypeInfo& type) {
    constexpr std::pair<std::string_view, Scalar> known[] = {
        {"f32", Scalar::F32}, {"f16", Scalar::F16}, {"bf16", Scalar::Bf16},
        {"i8", Scalar::I8},   {"i16", Scalar::I16}, {"i32", Scalar::I32}};
    for (const auto& [name, scalar] : known) {
        if (name == type.name) {
            return scalar;
        }
    }
    requireSupport(type.isQuantised(), "no kernel reads " + std::string(type.name));
    return Scalar::Blocks;
}

} // namespace

int asCount(int64_t count) {
    // With room for the last block's spare threads.
    requireSupport(count <= INT32_MAX - 4096, "it is too large for indices of 32 bits");
    return static_cast<int>(count);
}

Operand Operand::contiguous(const TypeInfo& type, const Shape& ne) {
    const auto row = static_cast<int64_t>(type.rowBytes(ne[0]));
    return {.ne = ne,
            .nb = {static_cast<int64_t>(type.blockBytes), row, row * ne[1], row * ne[1] * ne[2]},
            .type = &type};
}

bool Operand::isContiguous() const {
    const Shape wanted = contiguous(*type, ne).nb;
    return std::ranges::all_of(std::array{0, 1, 2, 3},
                               [&](int axis) { return ne[axis] == 1 || nb[axis] == wanted[axis]; });
}

bool Operand::isAligned(int64_t bytes) const {
    auto all = reinterpret_cast<intptr_t>(data) | copyStride;
    for (const int axis : {1, 2, 3}) {
        all |= ne[axis] > 1 ? nb[axis] : 0;
    }
    return all % bytes == 0;
}

Operand Operand::reshaped(const Shape& shape) const {
    Operand other = *this;
    other.ne = shape;
    other.nb = contiguous(*type, shape).nb;
    return other;
}

View Operand::view() const {
    requireSupport(!type->isQuantised() || hasDenseRows(), "the blocks of a row must be adjacent");
    requireSupport(isAligned(std::gcd(type->blockBytes, 4)), "a view must start on a whole value");
    View view{.data = data,
              .copyStride = copyStride,
              .nb = nb,
              .type = scalarOf(*type),
              .isVector = isFloat() && hasDenseRows() && ne[0] % 8 == 0 && isAligned(16)};
    std::ranges::transform(ne, view.ne.begin(),
                           [](int64_t size) { return Divisor(asCount(size)); });
    return view;
}

OctetGrid Operand::octets() const {
    const int64_t perRow = divideUp(ne[0], 8);
    return {Divisor(perRow), asCount(perRow * rows())};
}

} // namespace opscope::cuda
