#pragma once

// Runs a user's program, and all that it starts, to the end or to a limit.

#include "collector/sampling/tally.h"

namespace opscope {

struct Launch {
    std::vector<std::string> command;
    std::vector<std::string> environment; ///< NAME=VALUE, on top of our own.
    std::vector<int> cpus;                ///< Empty for all.
    double limitSeconds = 0;
    bool isSilent = false; ///< Otherwise its output goes to standard error.
};

struct Ending {
    Window life;
    double cpuSeconds = 0;
    /// Empty if it exited with status 0; otherwise such as "crashed (Segmentation fault)".
    std::string failure;
    bool wasInterrupted = false;

    double seconds() const { return static_cast<double>(life.endNs - life.startNs) / 1e9; }
};

/// Throws InputError if it cannot be started.
Ending superviseProgram(Launch launch);

} // namespace opscope
