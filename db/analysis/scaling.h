#pragma once

// How cases scale over a sweep of thread counts.

#include "db/store/records.h"

#include <span>

namespace opscope {

struct SweepPoint {
    size_t result = 0; ///< Index into the run's results.
    int threads = 0;
    double timeUs = 0;
    double speedup = 1;    ///< Over the sweep's fewest threads.
    double efficiency = 1; ///< Speed-up ÷ the growth in threads.
};

/// One case on one backend, timed at two or more thread counts.
struct Sweep {
    std::string caseText;
    std::string backend;
    std::vector<SweepPoint> points; ///< Ascending.
    size_t best = 0; ///< The point with the fewest threads that is within 3% of the fastest.
};

/// The least efficient at its most threads comes first.
std::vector<Sweep> sweepsOf(const Run& run);

/// What stands out in them, as sentences.
std::vector<std::string> scalingFindings(std::span<const Sweep> sweeps);

} // namespace opscope
