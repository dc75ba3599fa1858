#include "collector/timing/witness.h"

#include "collector/timing/output_check.h"
#include "kernels/reference/reference.h"

#include <fmt/core.h>

namespace opscope {
namespace {

/// Plain weights take the witness's simplest path.
Plan planOfWitness(const Plan& plan) {
    return {.sides = {*plan.witness},
            .cpus = plan.cpus,
            .numa = plan.numa,
            .isCold = false,
            .modelWeights = false,
            .timeoutSeconds = plan.timeoutSeconds,
            .isTimed = false};
}

} // namespace

Witness::Witness(const Plan& plan, const Station& tested, Arena& arena)
    : m_plan(planOfWitness(plan)), m_station(stationsOf(m_plan, Topology()).front()),
      m_arena(arena), m_crew(m_plan, m_station, arena) {
    const Device& own = m_station.devices.front();
    const Device& other = tested.devices.front();
    // A copy of a build has other paths, and is no second opinion.
    m_isIndependent =
        own.backend != other.backend || identify(plan.witness->source, own.mapped).hash !=
                                            identify(plan.sides.front().source, other.mapped).hash;
}

void Witness::judge(const Graph& graph, Result& result) {
    if (result.status != Status::Ok || result.nmse || !m_isIndependent) {
        return;
    }
    const std::vector output(m_arena.output(), m_arena.output() + graph.output().bytes);
    const auto name =
        fmt::format("{} on {}", m_plan.sides.front().label, m_station.devices.front().backend);
    constexpr size_t onlySide = 0;
    Result own;
    VisitState state;
    visit(m_plan, m_crew, m_arena, graph, {&onlySide, 1}, {&own, 1}, state);
    if (own.status != Status::Ok) {
        result.facts["reference"] = fmt::format("none: {} on {}", nameOf(own.status), name);
        return;
    }
    result.facts["reference"] = name;
    result.nmse = judgeError(nmseBetween(graph.output(), m_arena.output(), output.data()), graph,
                             name, result);
}

} // namespace opscope
