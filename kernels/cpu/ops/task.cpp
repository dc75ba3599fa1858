#include "kernels/cpu/ops/task.h"

#include "kernels/plugin/refusal.h"
#include "kernels/reference/position_encoding.h"

namespace opscope::cpu {

void require(bool holds, std::string_view reason) {
    if (!holds) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string(reason));
    }
}

Operand::Operand(const OpscopeTensor& tensor, const Kernels& all)
    : ne(std::to_array(tensor.ne)), nb(std::to_array(tensor.nb)), copyStride(tensor.copyStride),
      type(findType(tensor.type)), m_data(static_cast<std::byte*>(tensor.data)),
      m_isFloat(type == findType("f32")) {
    if (type == nullptr) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string("no kernel for the type ") + tensor.type);
    }
    const auto table = type->isQuantised() ? all.blockFormats : all.plainTypes;
    if (const auto found = std::ranges::find(table, type->name, &TypeKernels::name);
        found != table.end()) {
        kernels = &*found;
    }
    require(!type->isQuantised() || hasDenseRows(), "the blocks of a row must be adjacent");
}

Operand Node::source(int slot) const {
    const auto operand = optionalSource(slot);
    require(operand.has_value(), "a source of the op is missing");
    return *operand;
}

std::optional<Operand> Node::optionalSource(int slot) const {
    const OpscopeTensor* found = sourceOf(job, tensor, slot);
    if (found == nullptr) {
        return std::nullopt;
    }
    const Operand operand(*found, kernels);
    require(operand.kernels != nullptr, "no kernel reads this integer type");
    return operand;
}

Operand Node::result() const {
    const Operand operand(tensor, kernels);
    if (operand.kernels == nullptr || operand.kernels->store == nullptr) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string("no kernel writes ") + tensor.type);
    }
    return operand;
}

Operand Node::indices(int slot) const {
    const Operand operand = source(slot);
    require(operand.type->name == "i32", "indices must be i32");
    return operand;
}

std::vector<float> maskSlopes(const Node& node) {
    const int64_t heads = node.source(0).ne[2];
    std::vector<float> slopes(heads);
    for (int64_t head = 0; head < heads; ++head) {
        slopes[head] = static_cast<float>(alibiSlope(node.param("max_bias"), head, heads));
    }
    return slopes;
}

} // namespace opscope::cpu
