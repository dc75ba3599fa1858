#include "collector/timing/output_check.h"

#include "kernels/reference/reference.h"

#include <cmath>
#include <cstring>
#include <fmt/core.h>

namespace opscope {
namespace {

void reject(Result& result, std::string reason) {
    result.status = Status::Wrong;
    result.reason = std::move(reason);
}

} // namespace

std::optional<double> judgeError(double error, const Graph& graph, std::string_view against,
                                 Result& result) {
    if (!std::isfinite(error)) {
        reject(result, "the output has NaN, infinite or unwritten values");
        return std::nullopt;
    }
    if (error > graph.maxNmse) {
        reject(result, fmt::format("NMSE {:.2g} against {} is over the limit of {:.2g}", error,
                                   against, graph.maxNmse));
    }
    return error;
}

OutputCheck::OutputCheck(const Graph& graph, const Arena& arena)
    : m_graph(graph), m_arena(arena), m_reference(Reference::compute(graph, arena.inputValues())) {}

OutputCheck::~OutputCheck() = default;

// The destination of a copy is an input, and so holds valid values in place of poison.
bool OutputCheck::isUntouchedCopy() const {
    const Tensor& output = m_graph.output();
    if ((output.op != "CPY" && output.op != "SET_ROWS") || output.viewOf < 0 || output.bytes == 0) {
        return false;
    }
    const std::byte* initial = m_arena.inputValues()[output.viewOf];
    return initial != nullptr &&
           std::memcmp(initial + output.viewOffset, m_arena.output(), output.bytes) == 0;
}

void OutputCheck::judge(Result& result) {
    if (!m_arena.areGuardsIntact()) {
        reject(result, "it wrote outside its output");
        return;
    }
    const std::byte* output = m_arena.output();
    if (m_reference) {
        result.nmse = judgeError(m_reference->nmse(output), m_graph, "the reference", result);
        return;
    }
    if (isUntouchedCopy()) {
        reject(result, "it left its destination as it was");
        return;
    }
    // The first output is held against itself, which still shows what was left poisoned.
    const auto error = judgeError(
        nmseBetween(m_graph.output(), m_firstOutput ? m_firstOutput->data() : output, output),
        m_graph, "the other side", result);
    if (error && m_firstOutput) {
        result.facts["nmse against the other side"] = fmt::format("{:.3g}", *error);
    } else if (error) {
        m_firstOutput.emplace(output, output + m_graph.output().bytes);
    }
}

} // namespace opscope
