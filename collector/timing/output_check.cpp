#include "collector/timing/output_check.h"

#include "kernels/reference/reference.h"

#include <cmath>
#include <fmt/core.h>

namespace opscope {

OutputCheck::OutputCheck(const Graph& graph, const Arena& arena)
    : m_graph(graph), m_arena(arena), m_reference(Reference::compute(graph, arena.inputValues())) {}

OutputCheck::~OutputCheck() = default;

void OutputCheck::judge(Result& result) {
    const auto reject = [&](std::string reason) {
        result.status = Status::Wrong;
        result.reason = std::move(reason);
    };
    if (!m_arena.areGuardsIntact()) {
        reject("it wrote outside its output");
        return;
    }
    const std::byte* output = m_arena.output();
    if (!m_reference && !m_firstOutput) {
        m_firstOutput.emplace(output, output + m_graph.output().bytes);
        return;
    }
    const double error = m_reference ? m_reference->nmse(output)
                                     : nmseBetween(m_graph.output(), m_firstOutput->data(), output);
    if (!std::isfinite(error)) {
        reject("the output has NaN, infinite or unwritten values");
        return;
    }
    if (m_reference) {
        result.nmse = error;
    } else {
        result.facts["nmse against the other side"] = fmt::format("{:.3g}", error);
    }
    if (error > m_graph.maxNmse) {
        reject(fmt::format("NMSE {:.2g} against {} is over the limit of {:.2g}", error,
                           m_reference ? "the reference" : "the other side", m_graph.maxNmse));
    }
}

} // namespace opscope
