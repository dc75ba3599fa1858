#pragma once

#include "kernels/cases/case.h"

#include <map>

namespace opscope::test {

struct Outcome {
    std::string variant;
    std::string failure; ///< The plugin's reason, if it gave one.
    double nmse = 0;
    bool hasIntactGuards = false;
    std::map<std::string, std::string> facts;
};

struct RunOptions {
    bool modelWeights = true;
    /// Leaves out the variants after the first whose names do not contain this.
    std::string variants;
    /// Otherwise there are two copies of the weights, and no device time is taken.
    bool isTimed = false;
};

/// Runs the variants of a case in this process, through the built-in CUDA plugin.
std::vector<Outcome> runOnCuda(const Case& opCase, const RunOptions& options);

} // namespace opscope::test
