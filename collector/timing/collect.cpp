#include "collector/timing/collect.h"

#include "collector/machine/advice.h"
#include "collector/machine/system.h"
#include "collector/timing/revision.h"
#include "collector/timing/rounds.h"
#include "collector/timing/run_header.h"
#include "collector/worker/interruption.h"
#include "db/analysis/model_calls.h"
#include "db/analysis/paired.h"
#include "db/analysis/support.h"
#include "db/store/store.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr double secondsBetweenSaves = 1;
constexpr double secondsBetweenReports = 0.1;

/// What measuring one run and measuring two have in common.
class Collection {
public:
    Collection(const Plan& plan, std::vector<Run*> runs) : m_plan(plan), m_runs(std::move(runs)) {
        for (const auto& opCase : plan.cases) {
            m_graphs.push_back(lower(opCase));
        }
        const Topology topology;
        m_stations = stationsOf(plan, topology);
        for (size_t side = 0; side < m_runs.size(); ++side) {
            static_cast<RunHeader&>(*m_runs[side]) = describeSide(plan, side, m_stations, topology);
            m_notes.push_back(m_runs[side]->notes);
            addKnownFacts(side);
            for (const auto& [opCase, reason] : plan.unknownCases) {
                for (const auto& station : m_stations) {
                    m_runs[side]->results.push_back(
                        {{opCase.text(), station.devices[side].backend, station.threads},
                         Status::Unsupported,
                         reason});
                    if (!m_calls.empty()) {
                        m_calls[side].mark(m_runs[side]->results.back());
                    }
                }
            }
        }
        const auto fingerprint = fingerprintOf(plan, m_stations, m_runs);
        for (Run* run : m_runs) {
            run->fingerprint = fingerprint;
        }
    }

    /// The stored runs that this plan may continue, newest first.
    std::vector<int64_t> resumableRuns(const Store& store) const {
        std::vector<int64_t> ids;
        for (const auto& run : m_plan.resume ? store.runs() : std::vector<RunHeader>()) {
            if (run.fingerprint == m_runs.front()->fingerprint) {
                ids.insert(ids.begin(), run.id);
            }
        }
        return ids;
    }

    using Save = std::function<void(const Rounds&, std::span<const size_t> changed, bool isDone)>;

    /// Returns whether it was interrupted.
    bool measure(const ProgressListener& listener, const Save& save) {
        const InterruptionScope scope;
        const ActivityMeter activity;
        Rounds rounds(m_plan, m_graphs, m_stations, m_runs);
        std::set<size_t> changed;
        const auto saveChanges = [&](bool isDone) {
            for (size_t side = 0; side < m_calls.size(); ++side) {
                for (const size_t index : changed) {
                    m_calls[side].mark(m_runs[side]->results[index]);
                }
            }
            save(rounds, std::vector(changed.begin(), changed.end()), isDone);
            changed.clear();
        };
        double lastSave = 0;
        double lastReport = 0;
        bool wasInterrupted = false;
        listener(rounds.progress());
        try {
            rounds.measure([&](size_t result) {
                changed.insert(result);
                const double now = rounds.elapsedSeconds();
                if (now - lastReport >= secondsBetweenReports) {
                    listener(rounds.progress());
                    lastReport = now;
                }
                if (now - lastSave >= secondsBetweenSaves) {
                    saveChanges(false);
                    lastSave = rounds.elapsedSeconds();
                }
            });
        } catch (const Interrupted&) {
            wasInterrupted = true;
        } catch (const std::exception&) {
            saveChanges(false);
            throw;
        }
        noteActivity(activity, rounds.elapsedSeconds());
        saveChanges(!wasInterrupted && rounds.unvisited().empty());
        return wasInterrupted;
    }

private:
    /// What the plan knows of a side, and its workers cannot tell.
    void addKnownFacts(size_t side) {
        Run& run = *m_runs[side];
        for (const auto& [name, value] : m_plan.sides[side].facts) {
            run.build.facts[name] = value;
        }
        placeInHistory(run.build.facts, m_plan.sides[side].source);
        run.conditions.insert(m_plan.conditions.begin(), m_plan.conditions.end());
        if (const auto& workloads = m_plan.workloads; !workloads.empty()) {
            m_calls.emplace_back(*workloads[side % workloads.size()]).mark(run);
        }
    }

    void noteActivity(const ActivityMeter& activity, double seconds) {
        const auto stolen = activity.stolen();
        const auto others = activity.usedByOthers();
        for (size_t side = 0; side < m_runs.size(); ++side) {
            Run& run = *m_runs[side];
            run.observed["duration"] = fmt::format("{:.1f} s", seconds);
            if (stolen && others) {
                run.observed["steal time"] = fmt::format("{:.1f}%", 100 * *stolen);
                run.observed["other programs"] = fmt::format("{:.1f}%", 100 * *others);
            }
            run.notes = m_notes[side];
            if (auto note = strayCrashNote(run)) {
                run.notes.push_back(std::move(*note));
            }
            // Over a shorter time, the kernel's tick counts are too coarse to blame anyone.
            if (m_plan.isTimed && seconds > 1) {
                std::ranges::move(activityAdvice(stolen, others), std::back_inserter(run.notes));
            }
        }
    }

    const Plan& m_plan;
    std::vector<Run*> m_runs;
    std::vector<std::vector<std::string>> m_notes;
    std::vector<CallMarker> m_calls; ///< One for each side, or none.
    std::vector<Graph> m_graphs;
    std::vector<Station> m_stations;
};

} // namespace

Collected<Run> collectRun(const Plan& plan, const std::filesystem::path& database,
                          const ProgressListener& listener) {
    Collected<Run> collected;
    Run& run = collected.record;
    Collection collection(plan, {&run});
    Store store(database, Store::Access::Write);
    if (const auto earlier = collection.resumableRuns(store); !earlier.empty()) {
        run = store.run(earlier.front());
        collected.wasResumed = true;
    } else {
        store.add({&run, 1});
    }
    collected.wasInterrupted =
        collection.measure(listener, [&](const Rounds&, auto changed, bool isDone) {
            const std::string unfinished =
                "Measuring stopped early. Repeat the command with --resume.";
            std::erase(run.notes, unfinished);
            collected.wasCutShort = !isDone;
            if (!isDone) {
                run.notes.push_back(unfinished);
            }
            store.update(run, changed);
        });
    return collected;
}

Collected<Comparison> collectComparison(const Plan& plan, const std::filesystem::path& database,
                                        const ProgressListener& listener) {
    Collected<Comparison> collected;
    Comparison& comparison = collected.record;
    Collection collection(plan, {&comparison.before, &comparison.after});
    Store store(database, Store::Access::Write);
    const auto earlier = collection.resumableRuns(store);
    for (const auto& header :
         earlier.empty() ? std::vector<ComparisonHeader>() : store.comparisons()) {
        if (header.paired && header.afterRun == earlier.front()) {
            comparison = store.comparison(header.id);
            collected.wasResumed = true;
        }
    }
    comparison.paired = true;
    comparison.complete = false;
    comparison.tolerance = plan.tolerance;
    if (!collected.wasResumed) {
        store.add(comparison);
    }
    collected.wasInterrupted =
        collection.measure(listener, [&](const Rounds& rounds, auto changed, bool isDone) {
            judgeComparison(comparison, rounds.thresholds());
            for (auto& key : rounds.unvisited()) {
                comparison.unmatched.push_back({std::move(key), "not measured yet"});
            }
            comparison.complete = isDone;
            store.update(comparison, changed);
        });
    return collected;
}

} // namespace opscope
