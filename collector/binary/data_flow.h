#pragma once

// How a loop's addresses move from one iteration to the next.

#include "collector/binary/control_flow.h"

#include <array>

namespace opscope {

enum class Stride { Fixed, Contiguous, Constant, Unknown, Indirect };

struct BodyInstruction {
    size_t index = 0;          ///< Into the function's instructions.
    bool movesAddress = false; ///< It accesses memory, and not the same each time.
    /// It computes on loaded values in integer registers, as opposed to counters and addresses.
    bool worksOnData = false;
};

struct DataFlow {
    std::vector<BodyInstruction> body; ///< In the order of one iteration.
    std::array<int, 5> streams{};      ///< How many there are of each Stride.
};

/// `instructions` are some or all of the loop's own, ascending.
DataFlow traceLoop(const FunctionCode& code, int loop, std::span<const size_t> instructions);

} // namespace opscope
