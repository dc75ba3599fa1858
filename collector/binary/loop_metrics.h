#pragma once

// The columns of a profile that follow from a loop's instructions.

#include "collector/binary/data_flow.h"
#include "db/store/loop_records.h"

namespace opscope {

/// Sets the vectorisation and the strides.
void describeBody(const Module& module, const FunctionCode& code, const DataFlow& flow, Loop& loop);

/// Sets the what-if speed-ups, and returns the cycles of an iteration with all data in L1. Nothing
/// without a pipeline model, or for a loop with a call, whose cost no such model knows.
std::optional<double> modelBody(const Module& module, const FunctionCode& code,
                                const DataFlow& flow, Loop& loop);

/// Whether the loop does nothing but wait for another thread.
bool isSpinLoop(const FunctionCode& code, int loop);

} // namespace opscope
