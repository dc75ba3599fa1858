#pragma once

// What every built-in plugin asks as it goes through a job.

#include "kernels/plugin/refusal.h"
#include "kernels/plugin/tensor_access.h"

#include <algorithm>

namespace opscope {

/// Throws a Refusal that says the graph is unsupported.
inline void requireSupport(bool holds, std::string_view reason) {
    if (!holds) {
        throw Refusal(OPSCOPE_UNSUPPORTED, std::string(reason));
    }
}

/// False for inputs and views.
inline bool needsWork(std::string_view op) {
    return !op.empty() && op != "VIEW" && op != "PERMUTE" && op != "TRANSPOSE" && op != "RESHAPE";
}

/// Whether the job is a probe for one of the device's ceilings.
inline bool isProbe(const OpscopeJob& job) {
    const std::string_view op = job.tensors[0].op;
    return op == "PEAK_READ" || op == "PEAK_MULTIPLY";
}

/// The MUL that can be done along with the norm at `index`: the next op, and its only reader.
inline const OpscopeTensor* scalingOf(const OpscopeJob& job, int32_t index) {
    const auto later = tensorsOf(job).subspan(index + 1);
    const auto next = std::ranges::find_if(later, needsWork, &OpscopeTensor::op);
    if (next == later.end() || next->op != std::string_view("MUL") || next->sources[0] != index) {
        return nullptr;
    }
    int64_t readers = 0;
    for (const OpscopeTensor& tensor : later) {
        readers += std::count(tensor.sources, tensor.sources + tensor.sourceCount, index);
    }
    const bool isFusable = readers == 1 && job.tensors[index].viewOf < 0 && next->viewOf < 0 &&
                           sourceOf(job, *next, 1)->ne[0] == next->ne[0];
    return isFusable ? &*next : nullptr;
}

} // namespace opscope
