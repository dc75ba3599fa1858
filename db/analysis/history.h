#pragma once

// The time of each case from commit to commit, and where it stepped.

#include "db/analysis/steps.h"
#include "db/analysis/summary.h"
#include "db/store/store.h"

namespace opscope {

/// One commit of a repository's main line.
struct Revision {
    std::string hash;
    std::vector<std::string> tags;
    std::string subject;
};

/// A commit that was measured or, where that is unknown, a build.
struct Version {
    std::string name;
    std::string subject;
};

struct HistoryPoint {
    size_t version = 0;
    int64_t run = 0;   ///< The latest that measured it.
    double timeUs = 0; ///< The median over the runs.
};

/// One case, measured in one way on one machine.
struct Timeline {
    ResultKey key;
    std::string machine;
    std::string setup; ///< The conditions that are not the defaults.
    std::vector<HistoryPoint> points;
    Levels levels; ///< Its places are indices into the points, and its values their logarithms.
    bool isInCommitOrder = true; ///< Otherwise it is in the order of measuring.
};

struct Step {
    size_t timeline = 0;
    LevelChange change;
    double ratio = 1;
    std::vector<std::string> alsoChanged; ///< The facts that differ, other than the commit.
};

struct History {
    std::vector<Version> versions;
    std::vector<Timeline> timelines; ///< Those with at least two points.
    std::vector<Step> steps;         ///< The worst slowdown first.
    size_t runsOffTheLine = 0;       ///< Left out, because the main line lacks their commit.
    double tolerance = 0;

    /// Drops the other timelines, and their steps.
    void keep(const std::function<bool(const ResultKey&)>& isWanted);
};

struct HistoryRequest {
    double tolerance = ComparisonHeader{}.tolerance; ///< Smaller steps are not reported.
    /// Oldest first. Without it, the order is what the runs say of their commits.
    std::vector<Revision> mainLine;
};

History readHistory(const Store& store, const HistoryRequest& request);

} // namespace opscope
