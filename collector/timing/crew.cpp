#include "collector/timing/crew.h"

#include "kernels/cases/error.h"

#include <fmt/core.h>

namespace opscope {

void Crew::complete(std::span<const size_t> order) {
    std::vector<size_t> started;
    for (const size_t side : order) {
        if (!m_workers[side] || !m_workers[side]->isAlive()) {
            m_workers[side] = std::make_unique<Worker>(privateFolder() / "opscope-worker",
                                                       m_plan.sides[side].environment,
                                                       m_arena.inputs(), m_arena.scratch());
            worker(side).send(m_station.openRequest(m_plan.sides[side], side));
            started.push_back(side);
        }
    }
    for (const size_t side : started) {
        const auto& source = m_plan.sides[side].source;
        requireOpened(m_plan.sides[side], worker(side).await(openTimeoutSeconds));
        if (mappedBuildOf(worker(side).pid(), source).libraries !=
            m_station.devices[side].mapped.libraries) {
            throw MeasureError(fmt::format(
                "{} changed while it was being measured; copy a build before you rebuild it",
                source.name));
        }
    }
}

} // namespace opscope
