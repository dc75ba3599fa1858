#include "collector/sampling/session.h"

#include "collector/binary/pipeline_model.h"
#include "collector/sampling/rows.h"
#include "db/analysis/loops.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {

ProfileSession::ProfileSession(const ProfileOptions& options, Run& run)
    : m_options(options), m_run(run), m_method(options.method) {}

std::unique_ptr<Sampler> ProfileSession::startSampler() {
    const int64_t periodNs = 1'000'000'000 / m_options.rate;
    if (m_method != SamplingMethod::Timers) {
        try {
            auto sampler = samplePerfEvents(periodNs);
            m_method = SamplingMethod::PerfEvents;
            m_run.observed["sampling"] = fmt::format("perf events at {} Hz", m_options.rate);
            return sampler;
        } catch (const std::system_error& error) {
            if (m_method) {
                throw MeasureError(
                    fmt::format("{}; --sampler timers needs no permission", error.what()));
            }
            m_method = SamplingMethod::Timers;
        }
    }
    m_run.observed["sampling"] = "per-thread timers";
    return sampleTimers(periodNs);
}

std::vector<PlacedSample> ProfileSession::place(const SampleLog& recording) {
    if (recording.lost > 0) {
        note("Some samples were lost, and their time counts as sleep. Lower --rate.");
    }
    return m_code.place(recording);
}

void ProfileSession::addRows(std::span<const ThreadTally> tallies, const std::string& caseText) {
    std::erase_if(m_run.loops, [&](const Loop& loop) { return loop.caseText == caseText; });
    std::ranges::move(rowsOf(tallies, caseText), std::back_inserter(m_run.loops));
}

void ProfileSession::note(const std::string& sentence) {
    if (std::ranges::find(m_run.notes, sentence) == m_run.notes.end()) {
        m_run.notes.push_back(sentence);
    }
}

void ProfileSession::noteTrouble(const std::string& sentence) {
    note(sentence);
    m_troubles.push_back(sentence);
}

Troubles ProfileSession::finish() {
    constexpr double notableShare = 0.1;
    setShares(m_run.loops);
    const double taken = m_activity.usedByOthers().value_or(0) + m_activity.stolen().value_or(0);
    if (taken > notableShare) {
        note(fmt::format(
            "Other programs took {:.0f}% of the CPU time during profiling. A thread that "
            "waits for a CPU counts as asleep, and so towards barriers.",
            100 * taken));
    }
    if (const auto foreign = m_code.foreignModules(); !foreign.empty()) {
        note(fmt::format("opscope cannot decode the instructions of {}, so it reports functions, "
                         "without loops or counted work.",
                         foreign.front()));
    } else if (const auto why = whyNoPipelineModel(); !why.empty()) {
        note(fmt::format("The what-if speed-ups are unknown, as there is no pipeline model ({}).",
                         why));
    }
    return m_troubles;
}

std::string onThreads(int threads) {
    return fmt::format("On {} thread{}", threads, threads == 1 ? "" : "s");
}

} // namespace opscope
