#pragma once

#include "collector/machine/system.h"
#include "collector/sampling/profile.h"
#include "collector/sampling/tally.h"
#include "collector/worker/interruption.h"

namespace opscope {

/// What profiling a program and profiling cases have in common.
class ProfileSession {
public:
    ProfileSession(const ProfileOptions& options, Run& run);

    std::unique_ptr<Sampler> startSampler();
    /// The samples point into this object, and must not outlive it.
    std::vector<PlacedSample> place(const SampleLog& recording);
    /// Replaces the run's rows of that case. The tallies are in ascending threads.
    void addRows(std::span<const ThreadTally> tallies, const std::string& caseText);

    /// Each distinct sentence is kept once.
    void note(const std::string& sentence);
    void noteTrouble(const std::string& sentence);
    Troubles finish();

private:
    const ProfileOptions& m_options;
    Run& m_run;
    InterruptionScope m_interruptions;
    ActivityMeter m_activity;
    std::optional<SamplingMethod> m_method;
    CodeMap m_code;
    Troubles m_troubles;
};

/// `On 1 thread`, `On 4 threads`.
std::string onThreads(int threads);

} // namespace opscope
