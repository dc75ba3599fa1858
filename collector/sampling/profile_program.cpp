#include "collector/machine/system.h"
#include "collector/machine/topology.h"
#include "collector/sampling/block_counter.h"
#include "collector/sampling/program.h"
#include "collector/sampling/session.h"
#include "collector/worker/subprocess.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <re2/re2.h>
#include <set>

namespace opscope {
namespace {

constexpr double defaultLimitSeconds = 600;

class ProgramProfiler {
public:
    ProgramProfiler(const ProfileOptions& options, Run& run)
        : m_options(options), m_phase(options.phase, RE2::Quiet), m_session(options, run) {
        if (!m_phase.ok()) {
            throw InputError(fmt::format("--phase {}: {}", options.phase, m_phase.error()));
        }
    }

    /// 0 threads runs it as it is. Returns false once the user has interrupted.
    bool profile(Launch launch, int threads) {
        if (threads > 0) {
            for (std::string& word : launch.command) {
                RE2::GlobalReplace(&word, R"(\{threads\})", std::to_string(threads));
            }
            launch.environment.push_back(fmt::format("OMP_NUM_THREADS={}", threads));
        }
        m_options.announce("sampling " + shellLine(launch.command));
        const auto sampler = m_session.startSampler();
        Launch sampled = launch;
        sampled.environment = sampler->addedTo(launch.environment);
        const Ending ending = superviseProgram(sampled);
        const SampleLog recording = sampler->finish();
        const auto samples = m_session.place(recording);
        const Window window = selectedTime(samples, ending.life);
        ThreadTally tally =
            tallySamples(samples, {&window, 1}, threads, ChargeWaiting::ToLastFunction);
        remarkOn(recording, ending, tally, threads);
        if (tally.busySeconds == 0) {
            return !ending.wasInterrupted;
        }
        const bool goesOn = m_options.counts && ending.failure.empty()
                                ? count(launch, ending.seconds(), tally)
                                : !ending.wasInterrupted;
        (ending.failure.empty() ? m_whole : m_partial).push_back(std::move(tally));
        return goesOn;
    }

    Troubles finish() {
        // A run that was cut short would pass for a fast one.
        if (!m_whole.empty() && !m_partial.empty()) {
            m_session.noteTrouble("The profile keeps only the thread counts that ran to the end. "
                                  "Profile another alone to see its part.");
        } else if (m_partial.size() > 1) {
            m_session.noteTrouble(
                "No run came to its end, so the shares hold but the speed-ups do not.");
        }
        m_session.addRows(m_whole.empty() ? m_partial : m_whole, "");
        auto troubles = m_session.finish();
        if (m_whole.empty() && m_partial.empty()) {
            throw MeasureError(troubles.front());
        }
        return troubles;
    }

private:
    Window selectedTime(std::span<const PlacedSample> samples, const Window& life) const {
        const auto after = [&](double seconds) {
            return life.startNs + static_cast<int64_t>(std::min(seconds, 1e9) * 1e9);
        };
        Window window{after(m_options.fromSeconds.value_or(0)),
                      std::min(life.endNs, after(m_options.toSeconds.value_or(1e9)))};
        if (!m_options.phase.empty()) {
            std::map<const SampledFunction*, bool> matches;
            Window phase{window.endNs, window.startNs};
            for (const PlacedSample& sample : samples) {
                const auto [match, isNew] = matches.try_emplace(sample.function);
                if (isNew) {
                    match->second = RE2::PartialMatch(sample.function->name, m_phase);
                }
                if (match->second) {
                    phase = {std::min(phase.startNs, sample.timeNs - sample.cpuNs / 2),
                             sample.timeNs};
                }
            }
            window = {std::max(window.startNs, phase.startNs), std::min(window.endNs, phase.endNs)};
        }
        return {window.startNs, std::max(window.startNs, window.endNs)};
    }

    void remarkOn(const SampleLog& recording, const Ending& ending, const ThreadTally& tally,
                  int threads) {
        const std::string subject =
            threads == 0 ? "The program" : onThreads(threads) + ", the program";
        if (tally.busySeconds == 0) {
            m_session.noteTrouble(fmt::format(
                "{} {} after {:.3g} s, with no sample{}.", subject,
                ending.failure.empty() ? "ended" : ending.failure, ending.seconds(),
                !recording.samples.empty()   ? " in the selected time"
                : recording.programs.empty() ? ": timers cannot sample a statically linked program"
                                             : ": its threads may be too brief; raise --rate"));
            return;
        }
        if (!ending.failure.empty()) {
            m_session.noteTrouble(fmt::format("{} {} after {:.3g} s, so the profile is partial.",
                                              subject, ending.failure, ending.seconds()));
        }
        if (!recording.forks.empty()) {
            m_session.note("The program forked. The profile includes its child processes.");
        }
        if (recording.programs.size() > 1) {
            std::string names;
            for (const std::string& name :
                 std::set(recording.programs.begin(), recording.programs.end())) {
                names += (names.empty() ? "" : ", ") + name;
            }
            m_session.note("The program called exec. The profile covers " + names + ".");
        }
        double sampledSeconds = 0;
        for (const Sample& sample : recording.samples) {
            sampledSeconds += static_cast<double>(sample.cpuNs) / 1e9;
        }
        if (sampledSeconds + 0.05 < 0.8 * ending.cpuSeconds) {
            m_session.note(fmt::format(
                "{} used {:.3g} s of CPU time, of which {:.3g} s was sampled; the rest counts as "
                "sleep. Threads that end between two samples are missed. Timers also miss threads "
                "that block signals, and programs that are static or clear their environment.",
                subject, ending.cpuSeconds, sampledSeconds));
        }
        if (tally.busySeconds > 1.2 * tally.threads * tally.wallSeconds) {
            m_session.note(
                fmt::format("{} kept {:.1f} threads busy. Put {{threads}} in the command "
                            "where it takes their number.",
                            subject, tally.busySeconds / tally.wallSeconds));
        }
    }

    bool count(Launch launch, double sampledSeconds, ThreadTally& tally) {
        const BlockCounter counter(tally);
        if (!counter.hasWork()) {
            return true;
        }
        m_options.announce("counting its work in a second run");
        launch.environment = counter.addedTo(launch.environment);
        launch.limitSeconds = 10 + 15 * sampledSeconds;
        launch.isSilent = true;
        const Ending ending = superviseProgram(launch);
        if (!ending.failure.empty()) {
            m_session.noteTrouble(fmt::format("{}, the counting pass {}, so the work is unknown. "
                                              "If the program cannot run twice, use --no-count.",
                                              onThreads(tally.threads), ending.failure));
            return !ending.wasInterrupted;
        }
        tally.counts = counter.counts(1);
        if (tally.counts.empty()) {
            m_session.note("The work is unknown: it cannot be counted in a program that is static, "
                           "clears its environment, or is built anew for each run.");
        }
        return true;
    }

    const ProfileOptions& m_options;
    RE2 m_phase;
    ProfileSession m_session;
    std::vector<ThreadTally> m_whole;
    std::vector<ThreadTally> m_partial;
};

} // namespace

Troubles profileProgram(const std::vector<std::string>& command, const Plan& plan,
                        const ProfileOptions& options, Run& run) {
    const Topology topology;
    const auto cpus = plan.cpus.empty() ? topology.cpusInOrder() : topology.parseCpus(plan.cpus);
    const auto counts = plan.threads.empty() ? std::vector{0} : plan.threads;
    topology.placeMemory(plan.numa, cpus);
    run.origin = "profiled";
    run.build.source = shellLine(command);
    run.machine = machineFacts(topology);
    run.conditions = systemConditions(cpus.front());
    run.conditions.insert({{"cpus", cpuListText(cpus)}, {"numa", plan.numa}});
    run.conditions.merge(topology.boundaries(cpus));
    if (!options.phase.empty()) {
        run.conditions["phase"] = options.phase;
    }
    for (const auto& [name, seconds] :
         {std::pair("from", options.fromSeconds), {"to", options.toSeconds}}) {
        if (seconds) {
            run.conditions[name] = fmt::format("{:g} s", *seconds);
        }
    }
    if (counts.back() > std::ssize(cpus)) {
        run.notes.push_back(
            fmt::format("There are only {} CPUs. A thread that waits for one counts "
                        "as asleep.",
                        cpus.size()));
    }

    const double share = plan.timeLimitSeconds ? *plan.timeLimitSeconds / counts.size() : 0;
    const double limit = plan.timeoutSeconds.value_or(share > 0 ? share : defaultLimitSeconds);
    ProgramProfiler profiler(options, run);
    for (const int threads : counts) {
        if (!profiler.profile({command, {}, cpus, limit}, threads)) {
            break;
        }
    }
    return profiler.finish();
}

} // namespace opscope
