#pragma once

#include "kernels/cases/graph.h"

#include <string_view>
#include <utility>

namespace opscope {

/// One op with its parameters, as test-backend-ops spells it.
struct Case {
    std::string op;
    std::vector<std::pair<std::string, std::string>> params;

    /// `OP(key=value,...)`
    std::string text() const;
    /// Null where the key is absent.
    const std::string* find(std::string_view key) const;
};

/// Reads a case and gives it its one canonical spelling, so that equal cases have equal text:
/// older keys are renamed, values are normalised, and optional keys at their default are left out.
/// Unknown ops and keys are kept. Throws InputError on bad syntax.
Case parseCase(std::string_view text);

/// Throws InputError for an unknown op, key or type, and for values that make no valid graph.
Graph lower(const Case& opCase);

} // namespace opscope
