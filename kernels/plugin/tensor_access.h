#pragma once

// Conveniences for plugins written in C++.

#include "kernels/plugin/opscope_plugin.h"

#include <span>
#include <string_view>

namespace opscope {

inline std::span<const OpscopeTensor> tensorsOf(const OpscopeJob& job) {
    return {job.tensors, static_cast<size_t>(job.tensorCount)};
}

/// Empty where the tensor has no such parameter.
inline std::span<const double> paramValues(const OpscopeTensor& tensor, std::string_view name) {
    for (const auto& param : std::span(tensor.params, static_cast<size_t>(tensor.paramCount))) {
        if (name == param.name) {
            return {param.values, static_cast<size_t>(param.count)};
        }
    }
    return {};
}

inline double paramValue(const OpscopeTensor& tensor, std::string_view name, double absent = 0) {
    const auto values = paramValues(tensor, name);
    return values.empty() ? absent : values.front();
}

/// Null where the source is absent.
inline const OpscopeTensor* sourceOf(const OpscopeJob& job, const OpscopeTensor& tensor, int slot) {
    const bool present = slot < tensor.sourceCount && tensor.sources[slot] >= 0;
    return present ? &job.tensors[tensor.sources[slot]] : nullptr;
}

} // namespace opscope
