#pragma once

// LLVM's model of this machine's pipeline. It is a module of its own, loaded on first use, because
// LLVM takes longer to load than most commands take to run.

#include "collector/binary/instruction_set.h"

namespace opscope {

/// The cycles that one pass through `body` takes when it repeats. Nothing if there is no model, or
/// it does not know an instruction.
std::optional<double> modelledCycles(Bytes body);

/// Empty if there is one.
std::string whyNoPipelineModel();

/// Measured once, on one busy core.
double cyclesPerSecond();

} // namespace opscope
