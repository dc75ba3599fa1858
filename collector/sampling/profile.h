#pragma once

// Profiles a program, some cases, or both sides of a comparison's cases.

#include "collector/sampling/sampler.h"
#include "collector/timing/plan.h"
#include "db/store/records.h"

#include <functional>
#include <span>

namespace opscope {

struct ProfileOptions {
    std::optional<SamplingMethod> method; ///< Empty for perf events where they are allowed.
    /// Samples a second of each thread. A prime keeps out of step with periodic work.
    int rate = 997;
    bool counts = true;
    std::optional<double> secondsPerCase; ///< At each thread count.

    // The part of a program's run to keep.
    std::optional<double> fromSeconds;
    std::optional<double> toSeconds;
    std::string phase; ///< From the first to the last sample in a function that matches it.

    std::function<void(const std::string&)> announce = [](const std::string&) {};
};

/// What the user should be told at once. The run's notes have it too.
using Troubles = std::vector<std::string>;

/// Runs the command at each of the plan's thread counts or, if it has none, once as it is. Uses
/// only the plan's threads, placement and time limits. Throws if nothing at all was sampled.
Troubles profileProgram(const std::vector<std::string>& command, const Plan& plan,
                        const ProfileOptions& options, Run& run);

/// Adds the loops of these results to the run, in place of any that their cases had. `plan` has the
/// one side that the run was measured on. Throws InputError if that build has changed since.
Troubles profileResults(const Plan& plan, std::span<const size_t> results,
                        const ProfileOptions& options, Run& run);

/// The plan that measures a stored run's build as it was measured then.
Plan planOfStoredRun(const Run& run);

} // namespace opscope
