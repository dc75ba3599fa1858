#include "kernels/cuda/device/decoding.h"
#include "kernels/cuda/ops/ops.h"

namespace opscope::cuda {
namespace {

/// Values pass through f32, which would round wide integers and cannot be stored as blocks.
Operand asBits(Operand tensor) {
    if (tensor.is("i32")) {
        tensor.type = findType("f32");
    } else if (tensor.type->isQuantised() || tensor.is("i64")) {
        requireSupport(tensor.hasDenseRows(), "the values of a row must be adjacent");
        tensor.ne[0] = static_cast<int64_t>(tensor.type->rowBytes(tensor.ne[0]));
        tensor.nb[0] = 1;
        tensor.type = findType("i8");
    }
    return tensor;
}

/// Both have rows of the same length.
void addRowCopy(Program& program, Operand from, Operand to, const View& picks = {}) {
    if (from.type == to.type) {
        from = asBits(from);
        to = asBits(to);
    }
    requireSupport(!to.type->isQuantised(), "no kernel writes " + std::string(to.type->name));
    const OctetGrid grid = to.octets();
    program.add(decodingKernels(from.type->name).copy, Grid::ofThreads(grid.count),
                {grid, to.view(), from.view(), picks});
}

} // namespace

Operand converted(Program& program, const Operand& from, std::string_view type) {
    const Operand to = program.scratch(type, from.ne);
    addRowCopy(program, from, to);
    return to;
}

void addCopy(Program& program, const OpscopeTensor& op) {
    const Operand from = program.source(op, 0);
    const Operand to = program.operand(op);
    if (from.ne[0] == to.ne[0]) {
        addRowCopy(program, from, to);
    } else if (to.isContiguous()) {
        addRowCopy(program, from, to.reshaped(from.ne));
    } else {
        addRowCopy(program, converted(program, from, to.type->name).reshaped(to.ne), to);
    }
}

void addGetRows(Program& program, const OpscopeTensor& op) {
    addRowCopy(program, program.source(op, 0), program.operand(op),
               program.sourceView(op, 1, "i32"));
}

} // namespace opscope::cuda
