#pragma once

#include "collector/timing/visit.h"
#include "db/analysis/verdict.h"

#include <chrono>
#include <functional>

namespace opscope {

/// Visits every case in fresh workers, round after round, until its answer is known.
class Rounds {
public:
    /// `runs` has one run per side. They may hold earlier rounds of the same plan. A result is
    /// added to them only once it has been visited.
    Rounds(const Plan& plan, std::span<const Graph> graphs, std::span<const Station> stations,
           std::span<Run* const> runs);

    /// Called after each visit, while no worker runs, with the index of the results that changed.
    using Listener = std::function<void(size_t changed)>;
    /// Returns when all is settled or a limit is reached. Throws Interrupted.
    void measure(const Listener& listener);

    Thresholds thresholds() const;
    Progress progress() const;
    double elapsedSeconds() const;
    /// The last side's keys of the cases that have not been visited.
    std::vector<ResultKey> unvisited() const;

private:
    struct Task {
        size_t graph = 0;
        size_t station = 0;
        std::optional<size_t> result;
        int visits = 0;
        int visitsLeft = 1;
        std::optional<double> visitSeconds; ///< Of the last visit.
        double seconds = 0;
    };

    ResultKey keyOf(const Task& task, size_t side) const;
    std::vector<Result> resultsOf(const Task& task) const;
    std::vector<Result> resultsOfVisit(const Task& task, Crew& crew, Arena& arena,
                                       std::span<const size_t> order);
    void record(Task& task, std::vector<Result> results);
    void foresee(Task& task) const;
    void measureBatch(std::vector<Task*> tasks, ArenaLayout layout, const Listener& listener);
    bool isOutOfTime() const;

    const Plan& m_plan;
    std::span<const Graph> m_graphs;
    std::span<const Station> m_stations;
    std::span<Run* const> m_runs;
    std::vector<Task> m_tasks;
    int m_round = 0;
    VisitState m_visitState;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

} // namespace opscope
