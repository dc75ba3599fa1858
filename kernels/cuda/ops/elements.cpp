#include "kernels/cuda/ops/ops.h"
#include "kernels/reference/position_encoding.h"

namespace opscope::cuda {
namespace {

struct ElementOp {
    std::string_view name;
    Activation activation = Activation::None;
    Combination combination = Combination::None;
    std::string_view firstParam;
    std::string_view secondParam;
};

constexpr ElementOp kElementOps[] = {
    {"ADD", Activation::None, Combination::Add},
    {"SUB", Activation::None, Combination::Subtract},
    {"MUL", Activation::None, Combination::Multiply},
    {"DIV", Activation::None, Combination::Divide},
    {"SCALE", Activation::Scale, Combination::None, "s", "b"},
    {"RELU", Activation::Relu},
    {"SIGMOID", Activation::Sigmoid},
    {"SILU", Activation::Silu},
    {"GELU", Activation::Gelu},
    {"GELU_ERF", Activation::GeluErf},
    {"GELU_QUICK", Activation::GeluQuick},
    {"REGLU", Activation::Relu, Combination::Multiply},
    {"SWIGLU", Activation::Silu, Combination::Multiply},
    {"GEGLU", Activation::Gelu, Combination::Multiply},
    {"GEGLU_ERF", Activation::GeluErf, Combination::Multiply},
    {"GEGLU_QUICK", Activation::GeluQuick, Combination::Multiply},
    {"SWIGLU_OAI", Activation::None, Combination::ClampedGate, "alpha", "limit"},
};

/// A block for each row, and a thread for each octet as far as they go.
Grid gridOfRows(const Operand& tensor) {
    const int64_t threads = roundUp(divideUp(tensor.ne[0], 8), kWarpLanes);
    return {{tensor.rows(), 1, 1}, std::min<int64_t>(threads, 1024)};
}

} // namespace

View floatResult(Program& program, const OpscopeTensor& op) {
    const Operand out = program.operand(op);
    requireSupport(out.isFloat(), std::string("no kernel writes ") + op.type);
    return out.view();
}

bool addElementOp(Program& program, const OpscopeTensor& op) {
    const auto* kind = std::ranges::find(kElementOps, op.op, &ElementOp::name);
    if (kind == std::end(kElementOps)) {
        return false;
    }
    ElementArgs args{.grid = program.operand(op).octets(),
                     .out = floatResult(program, op),
                     .x = program.sourceView(op, 0),
                     .y = program.sourceView(op, 1),
                     .activation = kind->activation,
                     .combination = kind->combination,
                     .first = floatParam(op, kind->firstParam),
                     .second = floatParam(op, kind->secondParam)};
    if (kind->combination != Combination::None && args.y.data == nullptr) {
        // A gate's operands are the halves of each row.
        Operand low = program.source(op, 0);
        low.ne[0] = op.ne[0];
        Operand high = low;
        high.data += low.ne[0] * low.nb[0];
        const bool isSwapped = paramValue(op, "swapped") != 0;
        args.x = (isSwapped ? high : low).view();
        args.y = (isSwapped ? low : high).view();
    }
    program.add(elementKernel(), Grid::ofThreads(args.grid.count), args);
    return true;
}

void addRmsNorm(Program& program, const OpscopeTensor& op, const OpscopeTensor* scaling) {
    program.add(rmsNormKernel(), gridOfRows(program.source(op, 0)),
                {.out = floatResult(program, scaling != nullptr ? *scaling : op),
                 .x = program.sourceView(op, 0),
                 .weights = scaling != nullptr ? program.sourceView(*scaling, 1) : View{},
                 .epsilon = floatParam(op, "eps")});
}

Weighting weightingOf(Program& program, const OpscopeTensor& op, int maskSlot) {
    const int64_t heads = program.source(op, 0).ne[2];
    std::vector<float> slopes(heads);
    std::ranges::generate(slopes, [&, head = 0]() mutable {
        return static_cast<float>(alibiSlope(paramValue(op, "max_bias"), head++, heads));
    });
    return {program.sourceView(op, maskSlot), program.sourceView(op, maskSlot + 1, "f32"),
            program.constant(slopes), floatParam(op, "scale", 1)};
}

void addSoftMax(Program& program, const OpscopeTensor& op) {
    program.add(softMaxKernel(), gridOfRows(program.source(op, 0)),
                {floatResult(program, op), program.sourceView(op, 0), weightingOf(program, op, 1)});
}

void addRope(Program& program, const OpscopeTensor& op) {
    const RopePlan plan(
        [&](const char* name, double absent) { return paramValue(op, name, absent); },
        paramValues(op, "sections"));
    const int64_t pairs = std::ssize(plan.frequencies);
    requireSupport(plan.first + 2 * pairs <= op.ne[0], "n_dims is larger than a row");
    const int threads = asCount((op.ne[0] - pairs) * program.operand(op).rows());
    program.add(ropeKernel(), Grid::ofThreads(threads),
                {.threadsPerRow = Divisor(op.ne[0] - pairs),
                 .threads = threads,
                 .out = floatResult(program, op),
                 .x = program.sourceView(op, 0),
                 .positions = program.sourceView(op, 1, "i32"),
                 .factors = program.sourceView(op, 2, "f32"),
                 .frequencies = program.constant(plan.frequencies),
                 .axes = program.constant(plan.axes),
                 .pairs = asCount(pairs),
                 .first = asCount(plan.first),
                 .areNeighbours = plan.areNeighbours,
                 .magnitude = static_cast<float>(plan.magnitude)});
}

} // namespace opscope::cuda
