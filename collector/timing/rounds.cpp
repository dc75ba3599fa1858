#include "collector/timing/rounds.h"

#include "collector/machine/system.h"
#include "collector/timing/witness.h"
#include "db/analysis/paired.h"
#include "db/analysis/support.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <numeric>
#include <utility>

namespace opscope {
namespace {

// A case is given up after this many rounds, unless they were cheap.
constexpr int mostPairedRounds = 40;
constexpr double patienceSeconds = 6;
constexpr int mostCheapRounds = 800;
constexpr int mostSingleRounds = 8;

/// While it costs little, `same` is pushed until it rules out two thirds of the tolerance.
bool isWorthSharpening(const CaseVerdict& verdict, double tolerance, double secondsSpent) {
    if (verdict.verdict != Verdict::Same) {
        return false;
    }
    const bool leansOneWay = std::abs(*verdict.ratio - 1) > tolerance / 5;
    return secondsSpent < (leansOneWay ? 2 : 0.5) &&
           std::max(verdict.interval->high - 1, 1 - verdict.interval->low) > tolerance * 2 / 3;
}

} // namespace

Rounds::Rounds(const Plan& plan, std::span<const Graph> graphs, std::span<const Station> stations,
               std::span<Run* const> runs)
    : m_plan(plan), m_graphs(graphs), m_stations(stations), m_runs(runs) {
    std::map<ResultKey, size_t> stored;
    for (size_t i = 0; i < runs.back()->results.size(); ++i) {
        stored[runs.back()->results[i].key] = i;
    }
    for (size_t graph = 0; graph < graphs.size(); ++graph) {
        for (size_t station = 0; station < stations.size(); ++station) {
            auto& task = m_tasks.emplace_back(Task{graph, station});
            if (const auto found = stored.find(keyOf(task, runs.size() - 1));
                found != stored.end()) {
                task.result = found->second;
            }
        }
    }
    for (auto& task : m_tasks) {
        foresee(task);
    }
}

Thresholds Rounds::thresholds() const {
    return {m_plan.tolerance, m_tasks.size() * m_plan.shards, m_plan.gate};
}

ResultKey Rounds::keyOf(const Task& task, size_t side) const {
    const auto& station = m_stations[task.station];
    return {m_plan.cases[task.graph].text(), station.devices[side].backend, station.threads};
}

std::vector<Result> Rounds::resultsOf(const Task& task) const {
    std::vector<Result> results;
    results.reserve(m_runs.size());
    for (size_t side = 0; side < m_runs.size(); ++side) {
        results.push_back(task.result ? m_runs[side]->results[*task.result]
                                      : Result{.key = keyOf(task, side),
                                               .flop = m_graphs[task.graph].flop,
                                               .bytes = m_graphs[task.graph].bytes});
    }
    return results;
}

std::vector<Result> Rounds::resultsOfVisit(const Task& task, Crew& crew, Arena& arena,
                                           std::span<const size_t> order) {
    const auto attempt = [&] {
        auto results = resultsOf(task);
        visit(m_plan, crew, arena, m_graphs[task.graph], order, results, m_visitState);
        return results;
    };
    const bool wasFresh = crew.isFresh();
    auto first = attempt();
    if (wasFresh || std::ranges::count(first, Status::Crashed, &Result::status) == 0) {
        return first;
    }
    // An earlier case may have damaged the worker's memory, so only a fresh one can blame this.
    crew.dismiss();
    auto second = attempt();
    for (size_t side = 0; side < second.size(); ++side) {
        if (first[side].status == Status::Crashed && second[side].status != Status::Crashed) {
            second[side].facts[strayCrashFact] = first[side].reason;
        }
    }
    return second;
}

void Rounds::record(Task& task, std::vector<Result> results) {
    task.result = task.result.value_or(m_runs.front()->results.size());
    for (size_t side = 0; side < m_runs.size(); ++side) {
        auto& stored = m_runs[side]->results;
        stored.resize(std::max(stored.size(), *task.result + 1));
        stored[*task.result] = std::move(results[side]);
    }
    ++task.visits;
    foresee(task);
}

void Rounds::foresee(Task& task) const {
    if (!m_plan.isTimed) {
        task.visitsLeft = task.result ? 0 : 1;
        return;
    }
    const Result unmeasured;
    const auto& first = task.result ? m_runs.front()->results[*task.result] : unmeasured;
    const auto& last = task.result ? m_runs.back()->results[*task.result] : unmeasured;
    if (m_runs.size() == 1) {
        const int needed =
            first.status == Status::Ok ? roundsToPinTime(first, m_plan.tolerance) : 0;
        task.visitsLeft = std::min(needed, mostSingleRounds - task.visits);
        return;
    }
    const auto judgement = judgePair(first, last, thresholds());
    const bool sharpens =
        task.visits > 0 && isWorthSharpening(judgement.verdict, m_plan.tolerance, task.seconds);
    const double affordable = task.visits == 0 ? 0 : patienceSeconds / task.seconds * task.visits;
    const auto allowed =
        static_cast<int>(std::clamp<double>(affordable, mostPairedRounds, mostCheapRounds));
    task.visitsLeft =
        std::clamp(allowed - task.visits, 0, std::max(judgement.roundsToSettle, sharpens ? 1 : 0));
}

void Rounds::measure(const Listener& listener) {
    // Beside the shared memory, each side may keep a rearranged or mirrored copy of one case.
    const uint64_t available = availableMemory();
    const uint64_t budget = available / 3;
    std::vector<Task*> batch;
    ArenaLayout layout;
    for (auto& task : m_tasks) {
        if (task.visitsLeft == 0) {
            continue;
        }
        const auto& graph = m_graphs[task.graph];
        const int copies = sharedRingCopies(m_plan, m_stations[task.station], graph);
        ArenaLayout alone;
        alone.add(graph, copies);
        if (alone.bytes() > available / 4 * 3) {
            auto results = resultsOf(task);
            for (auto& result : results) {
                result.status = Status::Unsupported;
                result.reason = fmt::format("it needs {:.1f} GB of memory, and {:.1f} GB is free",
                                            static_cast<double>(alone.bytes()) / 1e9,
                                            static_cast<double>(available) / 1e9);
            }
            record(task, std::move(results));
            listener(*task.result);
            continue;
        }
        if (layout.bytes() + alone.bytes() > budget) {
            measureBatch(std::exchange(batch, {}), std::exchange(layout, {}), listener);
        }
        layout.add(graph, copies);
        batch.push_back(&task);
    }
    measureBatch(std::move(batch), std::move(layout), listener);
}

void Rounds::measureBatch(std::vector<Task*> tasks, ArenaLayout layout, const Listener& listener) {
    Arena arena(std::move(layout));
    std::vector<size_t> order(m_runs.size());
    std::iota(order.begin(), order.end(), 0);
    for (m_round = 1; !tasks.empty(); ++m_round) {
        // The first round keeps the plan's order, because it is the order of the results.
        if (m_round > 1) {
            std::ranges::shuffle(tasks, m_visitState.random);
        }
        for (size_t station = 0; station < m_stations.size(); ++station) {
            Crew crew(m_plan, m_stations[station], arena);
            std::optional<Witness> witness;
            if (m_plan.witness) {
                witness.emplace(m_plan, m_stations[station], arena);
            }
            for (Task* task : tasks) {
                if (isOutOfTime()) {
                    return;
                }
                if (task->station != station) {
                    continue;
                }
                const double start = elapsedSeconds();
                constexpr uint64_t cacheLine = 64;
                arena.select(m_graphs[task->graph], m_visitState.random() % 64 * cacheLine);
                std::ranges::shuffle(order, m_visitState.random);
                auto results = resultsOfVisit(*task, crew, arena, order);
                if (witness) {
                    witness->judge(m_graphs[task->graph], results.front());
                }
                task->visitSeconds = elapsedSeconds() - start;
                task->seconds += *task->visitSeconds;
                record(*task, std::move(results));
                listener(*task->result);
            }
        }
        std::erase_if(tasks, [](const Task* task) { return task->visitsLeft == 0; });
    }
}

double Rounds::elapsedSeconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
}

bool Rounds::isOutOfTime() const {
    return m_plan.timeLimitSeconds && elapsedSeconds() >= *m_plan.timeLimitSeconds;
}

Progress Rounds::progress() const {
    Progress progress{
        .total = m_tasks.size(), .round = m_round, .elapsedSeconds = elapsedSeconds()};
    double secondsLeft = 0;
    double knownSeconds = 0;
    int known = 0;
    int visitsOfUnknownLength = 0;
    for (const auto& task : m_tasks) {
        progress.settled += task.visitsLeft == 0 ? 1 : 0;
        if (task.visitSeconds) {
            secondsLeft += task.visitsLeft * *task.visitSeconds;
            knownSeconds += *task.visitSeconds;
            ++known;
        } else {
            visitsOfUnknownLength += task.visitsLeft;
        }
    }
    if (known > 0) {
        secondsLeft += visitsOfUnknownLength * knownSeconds / known;
        const double allowed = m_plan.timeLimitSeconds.value_or(1e9) - progress.elapsedSeconds;
        progress.secondsLeft = std::max(0.0, std::min(secondsLeft, allowed));
    }
    return progress;
}

std::vector<ResultKey> Rounds::unvisited() const {
    std::vector<ResultKey> keys;
    for (const auto& task : m_tasks) {
        if (!task.result) {
            keys.push_back(keyOf(task, m_runs.size() - 1));
        }
    }
    return keys;
}

} // namespace opscope
