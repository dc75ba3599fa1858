#pragma once

#include "collector/timing/visit.h"

namespace opscope {

/// Another backend or build, whose output stands in where a case has no float64 reference.
class Witness {
public:
    /// `tested` is the station whose results it judges. The plan must name a witness.
    Witness(const Plan& plan, const Station& tested, Arena& arena);
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;

    /// Holds the arena's current output, which it overwrites, against the witness's. Leaves alone a
    /// result that has failed or has an error already.
    void judge(const Graph& graph, Result& result);

private:
    Plan m_plan;
    Station m_station;
    Arena& m_arena;
    Crew m_crew;
    bool m_isIndependent = false;
};

} // namespace opscope
