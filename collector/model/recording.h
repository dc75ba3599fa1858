#pragma once

// Turns the graphs that the recorder saw into a workload.

#include "kernels/cases/workload.h"

#include <filesystem>

namespace opscope {

struct Recording {
    Workload workload; ///< Without calls if no graph ran.
    std::array<size_t, kPhases.size()> graphs{};
    /// The median time between two graphs of a phase; 0 if unknown. It includes any waiting.
    std::array<double, kPhases.size()> gapUs{};
    std::filesystem::path library; ///< The ggml that the program mapped.
};

/// From the lines that kernels/recorder/graph_text.h describes. Throws MeasureError with the
/// recorder's problem, if it had one.
Recording readRecording(std::string_view lines);

/// `attn_q` for a weight `blk.3.attn_q.weight`; without a weight, `kq` for a node `kq-3`.
std::string roleOf(std::string_view op, std::string_view nodeName, std::string_view weightName);

} // namespace opscope
