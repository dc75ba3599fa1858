#pragma once

// A loop's place in the source, and copies of its code, so that a profile opens without the files.

#include "collector/binary/control_flow.h"
#include "db/store/loop_records.h"

namespace opscope {

/// Sets `source` and `inlined` from these instructions. With `samples`, which has a count per
/// instruction of the function, also sets both listings.
void describeSource(const Module& module, const FunctionCode& code,
                    std::span<const size_t> instructions, std::span<const int> samples, Loop& loop);

} // namespace opscope
