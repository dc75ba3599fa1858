#pragma once

// What ggml's ops expect of their raw operands.

#include "kernels/cases/graph.h"

#include <string_view>

namespace opscope {

struct Operand {
    std::string type;
    Shape ne{};
    std::optional<Shape> nb; ///< Only where it is not contiguous.

    /// An optional source that is left out before one that is given.
    bool isAbsent() const { return type == "none"; }
};

struct RawOp {
    Operand result;
    std::array<int32_t, 16> params{};
    std::vector<Operand> sources;
    std::optional<int64_t>
        past; ///< How many tokens come before the first one, where that is known.

    const Shape& ne(size_t source) const { return sources[source].ne; }
};

struct RawRule {
    std::string_view names;
    size_t fewestSources = 1;
    size_t mostSources = 1;
    /// Whether the shapes agree. Every op that the reference or the built-in kernels run has such a
    /// test, because they trust their graph; ggml checks the others itself.
    bool (*fits)(const RawOp& op) = nullptr;
    /// The names of op_params in turn: `.f` marks a float, and `_` one that is not passed on.
    std::string_view params;
    double maxNmse = 1e-7;
};

/// Null for an op that only ggml can judge.
const RawRule* findRawRule(std::string_view op);

} // namespace opscope
