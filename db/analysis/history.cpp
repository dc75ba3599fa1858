#include "db/analysis/history.h"

#include "db/analysis/differences.h"
#include "db/analysis/facts.h"
#include "db/analysis/shards.h"
#include "db/analysis/statistics.h"
#include "db/analysis/versions.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace opscope {
namespace {

// A host with fewer versions than this is taken for a throw-away runner, and a build that fewer
// were compared with, for no standing baseline.
constexpr size_t fewestVersions = 3;

struct Observation {
    const RunHeader* run = nullptr;
    size_t version = 0;
    double timeUs = 0;
    std::optional<size_t> partner; ///< The version that it was measured against, round by round.
    double partnerUs = 0;
    double ratio = 1;
};

std::string setupOf(const RunHeader& run) {
    std::string setup;
    const auto add = [&](const std::string& words) {
        setup += (setup.empty() ? "" : ", ") + words;
    };
    if (const auto kind = factIn(run.build.facts, "kind"); kind != "ggml") {
        add(kind.empty() ? run.origin : kind);
    }
    for (const auto& [name, value] : run.conditions) {
        if (name.starts_with("env ")) {
            add(name.substr(name.find(' ') + 1).append("=").append(value));
        } else if ((name == "cache" && value != "cold") ||
                   (name == "weights" && value != "model") ||
                   (name == "numa" && value != "default")) {
            add(std::string(name).append(" ").append(value));
        }
    }
    return setup;
}

/// Times that were measured against one standing build are taken as ratios to it, which leaves out
/// whatever the machine did to both.
void anchor(std::vector<Observation>& observations) {
    std::map<size_t, std::set<size_t>> comparedWith;
    for (const Observation& each : observations) {
        if (each.partner) {
            comparedWith[*each.partner].insert(each.version);
        }
    }
    for (const auto& [baseline, versions] : comparedWith) {
        if (versions.size() < fewestVersions) {
            continue;
        }
        std::vector<double> times;
        for (const Observation& each : observations) {
            if (each.partner == baseline) {
                times.push_back(each.partnerUs);
            }
        }
        const double baselineUs = median(std::move(times));
        for (Observation& each : observations) {
            each.timeUs = each.partner == baseline ? baselineUs * each.ratio : each.timeUs;
        }
    }
}

std::vector<HistoryPoint> pointsOf(std::vector<Observation>& observations) {
    anchor(observations);
    std::ranges::sort(observations, {}, [](const Observation& each) {
        return std::pair(each.version, each.run->id);
    });
    std::vector<HistoryPoint> points;
    std::vector<double> times;
    for (size_t i = 0; i < observations.size(); ++i) {
        const Observation& each = observations[i];
        times.push_back(each.timeUs);
        if (i + 1 == observations.size() || observations[i + 1].version != each.version) {
            points.push_back({each.version, each.run->id, median(std::exchange(times, {}))});
        }
    }
    return points;
}

class HistoryReader {
public:
    HistoryReader(const Store& store, const HistoryRequest& request)
        : m_request(request), m_runs(store.runs()), m_versions(request.mainLine) {
        for (const RunHeader& run : m_runs) {
            // A joined run only repeats its shards.
            if (!shardsOf(run).empty()) {
                continue;
            }
            if (const auto version = m_versions.add(run)) {
                m_known[run.id] = {&run, *version};
                m_versionsByHost[factIn(run.machine, "host")].insert(*version);
            } else {
                ++m_history.runsOffTheLine;
            }
        }
        std::set<int64_t> done;
        for (const ComparisonHeader& header : store.comparisons()) {
            if (header.paired && m_known.contains(header.beforeRun) &&
                m_known.contains(header.afterRun)) {
                addComparison(store.comparison(header.id, Store::Samples::Skip));
                done.insert({header.beforeRun, header.afterRun});
            }
        }
        for (const auto& [id, known] : m_known) {
            if (!done.contains(id)) {
                addRun(id, store.results(id, 0, SIZE_MAX, Store::Samples::Skip));
            }
        }
    }

    History finish() {
        for (auto& [way, cases] : m_observations) {
            for (auto& [key, observations] : cases) {
                Timeline timeline{key, way.first, way.second, pointsOf(observations)};
                if (timeline.points.size() > 1) {
                    addTimeline(std::move(timeline));
                }
            }
        }
        std::ranges::stable_sort(m_history.steps, std::greater(), &Step::ratio);
        m_history.versions = m_versions.all();
        m_history.tolerance = m_request.tolerance;
        return std::move(m_history);
    }

private:
    using Cases = std::map<ResultKey, std::vector<Observation>>;

    /// Gives each result's list of observations, or null for one that is left out.
    std::vector<std::vector<Observation>*> addRun(int64_t id, const std::vector<Result>& results) {
        const auto [run, version] = m_known.at(id);
        const auto host = factIn(run->machine, "host");
        const bool isOwn = !host.empty() && m_versionsByHost[host].size() >= fewestVersions;
        std::map<std::string, Cases*> byBackend;
        std::vector<std::vector<Observation>*> lists;
        for (const Result& result : results) {
            lists.push_back(nullptr);
            if (result.status != Status::Ok || !(result.timeUs > 0)) {
                continue;
            }
            Cases*& cases = byBackend[result.key.backend];
            if (cases == nullptr) {
                auto machine = hardwareOf(*run, result.key.backend);
                machine.insert(0, !isOwn ? "" : machine.empty() ? host : host + ": ");
                cases = &m_observations[{machine, setupOf(*run)}];
            }
            lists.back() = &(*cases)[result.key];
            lists.back()->push_back({run, version, *result.timeUs});
        }
        return lists;
    }

    void addComparison(const Comparison& comparison) {
        const auto befores = addRun(comparison.beforeRun, comparison.before.results);
        const auto afters = addRun(comparison.afterRun, comparison.after.results);
        for (const CaseVerdict& verdict : comparison.cases) {
            auto* list = afters[verdict.after];
            if (list != nullptr && list == befores[verdict.before] && verdict.ratio > 0) {
                list->back().partner = m_known.at(comparison.beforeRun).second;
                list->back().partnerUs = *comparison.before.results[verdict.before].timeUs;
                list->back().ratio = *verdict.ratio;
            }
        }
    }

    void addTimeline(Timeline timeline) {
        timeline.isInCommitOrder = m_versions.sort(timeline.points);
        std::vector<double> values(timeline.points.size());
        std::ranges::transform(timeline.points, values.begin(),
                               [](const HistoryPoint& point) { return std::log(point.timeUs); });
        timeline.levels = findLevels(values, std::log1p(m_request.tolerance));
        for (const LevelChange& change : timeline.levels.changes) {
            Step step{m_history.timelines.size(), change, std::exp(change.after - change.before)};
            const auto runAt = [&](size_t at) { return m_known.at(timeline.points[at].run).first; };
            for (auto& fact : differencesBetween(*runAt(change.at - 1), *runAt(change.at))) {
                const auto& name = fact.name;
                if (!name.starts_with("commit") && !name.starts_with("shard") &&
                    !name.starts_with("model") && name != "build number" &&
                    name != "ggml version") {
                    step.alsoChanged.push_back(name);
                }
            }
            m_history.steps.push_back(std::move(step));
        }
        m_history.timelines.push_back(std::move(timeline));
    }

    const HistoryRequest& m_request;
    std::vector<RunHeader> m_runs;
    Versions m_versions;
    std::map<int64_t, std::pair<const RunHeader*, size_t>> m_known; ///< With its version, by id.
    std::map<std::string, std::set<size_t>> m_versionsByHost;
    std::map<std::pair<std::string, std::string>, Cases> m_observations; ///< By machine and setup.
    History m_history;
};

} // namespace

void History::keep(const std::function<bool(const ResultKey&)>& isWanted) {
    std::vector<Timeline> kept;
    std::map<size_t, size_t> places;
    for (size_t i = 0; i < timelines.size(); ++i) {
        if (isWanted(timelines[i].key)) {
            places[i] = kept.size();
            kept.push_back(std::move(timelines[i]));
        }
    }
    timelines = std::move(kept);
    std::erase_if(steps, [&](const Step& step) { return !places.contains(step.timeline); });
    for (Step& step : steps) {
        step.timeline = places[step.timeline];
    }
}

History readHistory(const Store& store, const HistoryRequest& request) {
    return HistoryReader(store, request).finish();
}

} // namespace opscope
