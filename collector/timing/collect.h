#pragma once

// Carries out a plan, and stores what it measures as it goes.

#include "collector/timing/plan.h"
#include "db/store/records.h"

#include <functional>

namespace opscope {

template <class Record>
struct Collected {
    Record record;
    bool wasInterrupted = false;
    bool wasCutShort = false; ///< Of a run: some case was never visited.
    bool wasResumed = false;
};

using ProgressListener = std::function<void(const Progress&)>;

/// A bad case, build or device throws before the database is touched. Ctrl-C, termination and a
/// dropped terminal return what was measured.
Collected<Run> collectRun(const Plan& plan, const std::filesystem::path& database,
                          const ProgressListener& listener);
Collected<Comparison> collectComparison(const Plan& plan, const std::filesystem::path& database,
                                        const ProgressListener& listener);

} // namespace opscope
