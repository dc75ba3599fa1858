#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace opscope::trace {

/// One run of one kernel.
struct Launch {
    std::string symbol;
    uint64_t startNs = 0;
    uint64_t endNs = 0;
    std::array<int, 3> grid{};
    std::array<int, 3> block{};
    int registers = 0;
    int sharedBytes = 0;
    double occupancy = 0; ///< The share of a multiprocessor's warps that its blocks can fill.
    bool isFromGraph = false;
};

/// Demangled, without its result, its parameters and its namespaces.
std::string kernelName(const std::string& symbol);

/// From the first start to the last end, for each repetition.
double spanUs(const std::vector<Launch>& launches, int repetitions);

/// `kernels`, `kernel 1` and so on, and `graph replay`. Where launches overlap, a kernel's time
/// runs from the end of the one before it, so that the times add up.
std::vector<std::pair<std::string, std::string>> factsOf(std::vector<Launch> launches,
                                                         int repetitions);

} // namespace opscope::trace
