#pragma once

#include "collector/timing/arena.h"
#include "collector/timing/station.h"

namespace opscope {

/// The workers of one station for one round, one per side.
class Crew {
public:
    Crew(const Plan& plan, const Station& station, const Arena& arena)
        : m_plan(plan), m_station(station), m_arena(arena), m_workers(plan.sides.size()) {}

    const Station& station() const { return m_station; }
    Worker& worker(size_t side) { return *m_workers[side]; }

    /// Starts, in this order, the sides whose worker is missing or has died. Throws MeasureError if
    /// a build is no longer what was probed.
    void complete(std::span<const size_t> order);

    /// Whether no worker has been given a case yet.
    bool isFresh() const { return m_workers.front() == nullptr; }
    /// Ends all workers. The next visit starts new ones.
    void dismiss() { m_workers = decltype(m_workers)(m_workers.size()); }

private:
    const Plan& m_plan;
    const Station& m_station;
    const Arena& m_arena;
    std::vector<std::unique_ptr<Worker>> m_workers;
};

} // namespace opscope
