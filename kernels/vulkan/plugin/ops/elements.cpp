#include "kernels/vulkan/plugin/ops/ops.h"

namespace opscope::vulkan {
namespace {

/// In the order of shaders/element.comp.
enum Function {
    Add,
    Sub,
    Mul,
    Div,
    Scale,
    SwigluOai,
    Relu,
    Sigmoid,
    Silu,
    Gelu,
    GeluErf,
    GeluQuick
};

struct ElementOp {
    Function function;
    bool isGated = false;
    std::string_view firstParam;
    std::string_view secondParam;
};

const std::map<std::string_view, ElementOp>& elementOps() {
    static const std::map<std::string_view, ElementOp> ops{
        {"ADD", {Add}},
        {"SUB", {Sub}},
        {"MUL", {Mul}},
        {"DIV", {Div}},
        {"SCALE", {Scale, false, "s", "b"}},
        {"RELU", {Relu}},
        {"SIGMOID", {Sigmoid}},
        {"SILU", {Silu}},
        {"GELU", {Gelu}},
        {"GELU_ERF", {GeluErf}},
        {"GELU_QUICK", {GeluQuick}},
        {"REGLU", {Relu, true}},
        {"SWIGLU", {Silu, true}},
        {"GEGLU", {Gelu, true}},
        {"GEGLU_ERF", {GeluErf, true}},
        {"GEGLU_QUICK", {GeluQuick, true}},
        {"SWIGLU_OAI", {SwigluOai, true, "alpha", "limit"}}};
    return ops;
}

} // namespace

Operand ofFloats(const Operand& operand) {
    requireSupport(operand.type == nullptr || !(operand.isQuantised() || operand.type->isInteger),
                   "the operands must be floats");
    return operand;
}

bool isElementOp(std::string_view op) { return elementOps().contains(op); }

void addElementOp(Builder& builder, const OpscopeTensor& tensor) {
    const ElementOp& op = elementOps().at(tensor.op);
    const Operand result = ofFloats(builder.operand(tensor));
    Operand left = ofFloats(builder.source(tensor, 0));
    Operand right = ofFloats(builder.source(tensor, 1));
    if (op.isGated && right.type == nullptr) {
        left.ne[0] = result.ne[0];
        right = left;
        (paramValue(tensor, "swapped") != 0 ? left : right).address += result.ne[0] * left.nb[0];
    }
    builder.addForEach(divideUp(result.ne[0], 4) * result.rows(), "element",
                       {op.function, bitsOf(paramValue(tensor, op.firstParam)),
                        bitsOf(paramValue(tensor, op.secondParam))},
                       {left, right, result});
}

} // namespace opscope::vulkan
