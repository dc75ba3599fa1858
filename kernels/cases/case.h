#pragma once

#include "kernels/cases/graph.h"

#include <string_view>
#include <utility>

namespace opscope {

/// One op with its parameters, as test-backend-ops spells it.
struct Case {
    std::string op;
    /// A bare flag, such as `split`, has an empty value.
    std::vector<std::pair<std::string, std::string>> params;

    /// `OP(key=value,...)`
    std::string text() const;
    /// What stands between the parentheses.
    std::string paramText() const;
    /// Null where the key is absent.
    const std::string* find(std::string_view key) const;

    bool operator==(const Case&) const = default;
};

/// Reads a case and gives it its one canonical spelling, so that equal cases have equal text:
/// older keys are renamed, values are normalised, and optional keys at their default are left out.
/// Unknown ops and keys are kept. Throws InputError on bad syntax.
Case parseCase(std::string_view text);

/// The same case with its optional keys written out, as test-backend-ops prints it.
Case withDefaults(const Case& opCase);

/// Throws InputError for an unknown op, key or type, and for values that make no valid graph.
Graph lower(const Case& opCase);

/// What `lower` would complain of, without the case's text.
std::optional<std::string> whyNotRunnable(const Case& opCase);

/// What one evaluation of a case costs.
struct Work {
    std::optional<double> flop; ///< Unknown for ops that are rated in bytes.
    double bytes = 0;
};

/// Unknown for a case that does not lower.
std::optional<Work> workOf(const Case& opCase);

} // namespace opscope
