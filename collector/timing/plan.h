#pragma once

// What the user asked to have measured.

#include "collector/builds/build_source.h"
#include "kernels/cases/case.h"

#include <map>
#include <memory>

namespace opscope {

struct Workload;

/// One of the builds, and how it is run.
struct Side {
    BuildSource source;
    std::vector<std::string> environment; ///< NAME=VALUE
    std::string backend;                  ///< Replaces the plan's backends unless empty.
    std::string label;
    std::map<std::string, std::string> facts; ///< Known from outside the build, as its commit.
};

struct Plan {
    std::vector<Side> sides; ///< One to measure, or two to compare.
    /// For one side that is not timed: what judges the cases that have no float64 reference.
    std::optional<Side> witness;
    std::vector<Case> cases;
    /// Cases of a recorded suite that make no graph, with the reason. They count as unsupported.
    std::vector<std::pair<Case, std::string>> unknownCases;
    /// How often a model calls the cases: none, one for all sides, or one for each.
    std::vector<std::shared_ptr<const Workload>> workloads;
    int shards = 1; ///< How many plans like this one share the budget for false alarms.
    std::map<std::string, std::string> conditions; ///< Stored with each run.
    std::vector<std::string> backends{"cpu"};
    std::vector<int> threads; ///< Empty for one per fast core.
    std::string cpus;         ///< A list such as 0-3,8; empty for all.
    std::string numa = "default";
    bool isCold = true;
    bool modelWeights = true;

    double tolerance = 0.03;
    std::optional<double> gate;
    std::optional<double> timeLimitSeconds;
    std::optional<double> timeoutSeconds; ///< For one answer of a worker.
    bool isTimed = true;                  ///< False checks each output once and takes no samples.
    bool resume = false;
};

struct Progress {
    size_t settled = 0;
    size_t total = 0;
    int round = 0;
    double elapsedSeconds = 0;
    std::optional<double> secondsLeft;
};

} // namespace opscope
