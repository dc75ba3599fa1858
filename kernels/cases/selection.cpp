#include "kernels/cases/selection.h"

#include "kernels/cases/catalogue.h"
#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"
#include "kernels/quant/types.h"

#include <algorithm>
#include <fmt/core.h>
#include <re2/re2.h>
#include <unordered_set>

namespace opscope {
namespace {

constexpr size_t kMaxCases = 200'000;
constexpr size_t kMaxPatternLength = 8192;

constexpr std::pair<std::string_view, std::string_view> kShippedSuites[] = {
#include "embedded_suites.inc"
};

/// The text before a choice in a pattern, and what may follow it.
struct Piece {
    std::string_view text;
    std::vector<std::string_view> choices;
};

std::vector<std::string_view> weightTypeNames() {
    std::vector<std::string_view> names{"f32", "f16", "bf16"};
    for (const auto& type : allTypes()) {
        if (type.isQuantised() && type.makeValid != nullptr) {
            names.push_back(type.name);
        }
    }
    return names;
}

std::vector<Piece> splitPattern(std::string_view pattern) {
    std::vector<Piece> pieces;
    for (auto rest = pattern;;) {
        const size_t start = rest.find_first_of("{*");
        auto& piece = pieces.emplace_back(Piece{rest.substr(0, start)});
        if (start == std::string_view::npos) {
            piece.choices = {""};
            return pieces;
        }
        const size_t end = rest[start] == '*' ? start : rest.find_first_of("{}", start + 1);
        if (end == start) {
            piece.choices = weightTypeNames();
        } else if (end != std::string_view::npos && rest[end] == '}') {
            for (auto items = rest.substr(start + 1, end - start - 1); !items.empty();) {
                piece.choices.push_back(takeItem(items));
            }
        }
        if (piece.choices.empty()) {
            throw InputError(fmt::format("malformed case '{}': write a choice like n={{1,8,512}}",
                                         excerpt(pattern)));
        }
        rest.remove_prefix(end + 1);
    }
}

void appendExpansion(std::string_view pattern, std::vector<Case>& cases) {
    if (pattern.size() > kMaxPatternLength) {
        throw InputError(fmt::format("malformed case '{}': it is longer than {} characters",
                                     excerpt(pattern), kMaxPatternLength));
    }
    const auto pieces = splitPattern(pattern);
    size_t count = 1;
    for (const auto& piece : pieces) {
        count *= piece.choices.size();
        if (cases.size() + count > kMaxCases) {
            throw InputError(fmt::format("'{}' makes more than {} cases in all; select fewer",
                                         excerpt(pattern), kMaxCases));
        }
    }
    for (size_t index = 0; index < count; ++index) {
        std::string text;
        size_t period = count;
        for (const auto& piece : pieces) {
            period /= piece.choices.size();
            text.append(piece.text).append(piece.choices[index / period % piece.choices.size()]);
        }
        cases.push_back(parseCase(text));
    }
}

/// What `-o` asks for: ops by name, and whole cases by their text.
std::unordered_set<std::string> wantedBy(std::span<const std::string> ops,
                                         std::span<const Case> cases) {
    std::unordered_set<std::string> wanted;
    for (const auto& entry : ops) {
        const auto named = parseCase(entry);
        if (formsOf(named.op).empty() && std::ranges::count(cases, named.op, &Case::op) == 0) {
            throw InputError(fmt::format("unknown op {}; `opscope list ops` names them", named.op));
        }
        wanted.insert(entry.find('(') == std::string::npos ? named.op : named.text());
    }
    return wanted;
}

} // namespace

std::vector<Suite> shippedSuites() {
    std::vector<Suite> suites;
    for (const auto& [name, text] : kShippedSuites) {
        suites.push_back(*findShippedSuite(name));
    }
    return suites;
}

std::optional<Suite> findShippedSuite(std::string_view name) {
    for (auto [known, text] : kShippedSuites) {
        if (known == name) {
            auto workload =
                isWorkload(text) ? std::optional(parseWorkload(text, name)) : std::nullopt;
            auto cases = workload ? workload->cases() : parseSuite(text, name);
            // The first line is a comment that describes the suite.
            return Suite{std::string(name), std::string(trimmed(takeLine(text).substr(1))),
                         std::move(cases), std::move(workload)};
        }
    }
    return std::nullopt;
}

std::vector<Case> parseSuite(std::string_view text, std::string_view origin) {
    std::vector<Case> cases;
    readLines(text, origin, [&](std::string_view line) { appendExpansion(line, cases); });
    return cases;
}

std::vector<Case> expandCase(std::string_view pattern) {
    std::vector<Case> cases;
    appendExpansion(pattern, cases);
    return cases;
}

std::vector<Case> filterCases(std::vector<Case> cases, std::span<const std::string> ops,
                              const std::string& regex) {
    const RE2 pattern(regex, RE2::Quiet);
    if (!pattern.ok()) {
        throw InputError(fmt::format("bad regular expression '{}': {}", excerpt(regex),
                                     excerpt(pattern.error())));
    }
    // A pattern that was written for test-backend-ops may name optional keys.
    const auto matches = [&](const Case& opCase) {
        return regex.empty() || RE2::PartialMatch(opCase.paramText(), pattern) ||
               RE2::PartialMatch(withDefaults(opCase).paramText(), pattern);
    };
    const auto wanted = wantedBy(ops, cases);
    std::unordered_set<std::string> seen;
    std::vector<Case> kept;
    for (auto& opCase : cases) {
        auto text = opCase.text();
        const bool isWanted = wanted.empty() || wanted.contains(opCase.op) || wanted.contains(text);
        if (isWanted && matches(opCase) && seen.insert(std::move(text)).second) {
            kept.push_back(std::move(opCase));
        }
    }
    return kept;
}

std::vector<Case> searchShippedSuites(std::string_view fallback, std::span<const std::string> ops,
                                      const std::string& regex) {
    constexpr std::string_view coverage = "coverage";
    const auto search = [&](const auto& isSearched) {
        std::vector<Case> cases;
        for (const auto& [name, text] : kShippedSuites) {
            if (isSearched(name) && !isWorkload(text)) {
                std::ranges::move(parseSuite(text, name), std::back_inserter(cases));
            }
        }
        return filterCases(std::move(cases), ops, regex);
    };
    if (fallback == coverage || (ops.empty() && regex.empty())) {
        return search([&](std::string_view name) { return name == fallback; });
    }
    auto cases = search([&](std::string_view name) { return name != coverage; });
    return cases.empty() ? search([&](std::string_view name) { return name == coverage; }) : cases;
}

} // namespace opscope
