#pragma once

// How cases scale over a sweep of thread counts.

#include "db/analysis/loops.h"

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
    size_t knee = 0; ///< The point with the most speed-up × efficiency. Past it, threads pay less.
};

/// The least efficient at its most threads comes first.
std::vector<Sweep> sweepsOf(const Run& run);

/// Of the wall time of a profile's runs; nothing with fewer than two. Its points have no results.
std::optional<Sweep> sweepOf(std::string title, std::span<const ProfilePoint> runs);

/// More threads than this take in other hardware.
struct Boundary {
    int threads = 0;
    std::string beyond; ///< Such as "SMT siblings".
};

/// Ascending.
std::vector<Boundary> boundariesOf(const RunHeader& run);
/// What each boundary that the sweep crosses does to it, as sentences.
std::vector<std::string> boundaryFindings(const Sweep& sweep, std::span<const Boundary> boundaries);

/// What stands out in them, as sentences.
std::vector<std::string> scalingFindings(std::span<const Sweep> sweeps,
                                         std::span<const Boundary> boundaries = {});

} // namespace opscope
