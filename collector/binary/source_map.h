#pragma once

// Where machine code came from, by the module's debug information.

#include "collector/binary/module.h"

namespace opscope {

/// A place in a function, which may have been inlined.
struct SourceFrame {
    uint64_t scope = 0; ///< Tells the inlined copies of a function apart.
    std::string function;
    std::string file;
    int line = 0;

    /// `file:line`, without the folders.
    std::string place() const;
};

/// From the function that has the symbol to the most deeply inlined; empty where nothing is known.
using SourceStack = std::vector<SourceFrame>;

/// One stack per address. They all lie in one function.
std::vector<SourceStack> sourcesOf(const Module& module, std::span<const uint64_t> addresses);

/// The most deeply inlined frame that nearly all stacks share, as an index into them. The
/// scheduler moves a few instructions of the callers into a loop.
size_t sharedDepth(std::span<const SourceStack> stacks);

} // namespace opscope
