#pragma once

#include "kernels/cases/graph.h"

#include <memory>
#include <span>

namespace opscope {

/// What a graph should give, worked out in float64 without any kernel under test.
class Reference {
public:
    /// `inputs` has an entry per tensor, read for inputs only and not after this call.
    /// Null where some op of the graph has no reference, or one that would take many seconds.
    static std::unique_ptr<Reference> compute(const Graph& graph,
                                              std::span<const std::byte* const> inputs);
    virtual ~Reference() = default;

    /// The normalised mean squared error of an output that is laid out as the graph's output.
    /// Infinite where it has a NaN, or an infinity that the reference lacks.
    virtual double nmse(const std::byte* output) const = 0;
};

/// The same error between two outputs, for graphs without a reference.
double nmseBetween(const Tensor& layout, const std::byte* expected, const std::byte* actual);

} // namespace opscope
