#pragma once

// Each of these adds the launches of one op to a program, or refuses it.

#include "kernels/cuda/device/elements.h"
#include "kernels/cuda/runtime/program.h"
#include "kernels/plugin/graph_walk.h"

namespace opscope::cuda {

/// All ops of the program's job.
void addGraph(Program& program);

/// False for an op of another kind.
bool addElementOp(Program& program, const OpscopeTensor& op);
/// `scaling` is null, or a MUL of the norm by rows of its own length, which is then done as well.
void addRmsNorm(Program& program, const OpscopeTensor& op, const OpscopeTensor* scaling);
void addSoftMax(Program& program, const OpscopeTensor& op);
void addRope(Program& program, const OpscopeTensor& op);
void addCopy(Program& program, const OpscopeTensor& op);
void addGetRows(Program& program, const OpscopeTensor& op);
void addAttention(Program& program, const OpscopeTensor& op);
void addProduct(Program& program, const OpscopeTensor& op);
void addW4a16(Program& program, const OpscopeTensor& op);
void addPeakRead(Program& program, const OpscopeTensor& op);
void addPeakMultiply(Program& program, const OpscopeTensor& op);

// Pieces that ops share.

/// A contiguous copy of another type, which is made anew in every evaluation.
Operand converted(Program& program, const Operand& from, std::string_view type);
/// The op's result, which must be floats.
View floatResult(Program& program, const OpscopeTensor& op);
/// For an op whose first source has its heads on axis 2, and whose sinks follow its mask.
Weighting weightingOf(Program& program, const OpscopeTensor& op, int maskSlot);

inline float floatParam(const OpscopeTensor& op, std::string_view name, double absent = 0) {
    return static_cast<float>(paramValue(op, name, absent));
}

} // namespace opscope::cuda
