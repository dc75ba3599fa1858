#pragma once

#include "kernels/cases/workload.h"

#include <span>

namespace opscope {

struct Suite {
    std::string name;
    std::string description;
    std::vector<Case> cases;
    std::optional<Workload> workload; ///< Only of a model's suite.
};

std::vector<Suite> shippedSuites();
std::optional<Suite> findShippedSuite(std::string_view name);

/// Reads a suite's text: one case per line. `origin` names it in errors, with the line.
std::vector<Case> parseSuite(std::string_view text, std::string_view origin);

/// A case in which `key={a,b}` stands for each value in turn, and `key=*` for every weight type.
std::vector<Case> expandCase(std::string_view pattern);

/// Keeps the first of equal cases whose op is one of `ops` and whose parameters match `regex`.
/// Empty means any. Throws InputError for an unknown op or a bad regex.
std::vector<Case> filterCases(std::vector<Case> cases, std::span<const std::string> ops,
                              const std::string& regex);

/// The cases for a command that names none: those of the suite `fallback`. A filter widens a suite
/// for timing to all such suites but the models', and to the tiny cases of `coverage` only if none
/// of those match.
std::vector<Case> searchShippedSuites(std::string_view fallback, std::span<const std::string> ops,
                                      const std::string& regex);

} // namespace opscope
