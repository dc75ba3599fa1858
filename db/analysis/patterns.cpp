#include "db/analysis/patterns.h"

#include "db/analysis/pattern_search.h"
#include "db/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <functional>
#include <numeric>

namespace opscope {
namespace {

constexpr size_t fewestCases = 8;
constexpr size_t mostPatterns = 3;
constexpr double leastShareExplained = 0.1;

struct Backend {
    std::vector<const ResultKey*> keys;
    std::vector<Change> changes;
};

std::vector<double> logRatiosOf(std::span<const Change> changes, std::span<const size_t> rows) {
    std::vector<double> values;
    values.reserve(rows.size());
    for (const size_t row : rows) {
        values.push_back(changes[row].logRatio);
    }
    return values;
}

/// Pulls in up to two wild ratios at each end: too few to be a pattern, enough to hide one. The
/// bound lies well beyond the third, or the three would seem to agree exactly.
std::vector<Change> withoutOutliers(std::vector<Change> changes, std::span<const size_t> rows) {
    std::vector<double> sorted = logRatiosOf(changes, rows);
    std::ranges::sort(sorted);
    const double bound = 2 * std::max(std::abs(sorted[2]), std::abs(sorted[sorted.size() - 3]));
    for (Change& change : changes) {
        change.logRatio = std::clamp(change.logRatio, -bound, bound);
    }
    return changes;
}

std::string listText(const Feature& feature, std::vector<uint32_t> values, std::string_view last) {
    std::ranges::sort(values);
    std::string text;
    for (size_t i = 0; i < values.size(); ++i) {
        text.append(i == 0 ? "" : i + 1 == values.size() ? last : ", ");
        text += feature.values[values[i]];
    }
    return text;
}

/// `matmuls with n > 8 and type_a = q4_0 or q8_0`
std::string subjectOf(const FeatureTable& table, std::span<const Condition> conditions,
                      std::span<const size_t> rows) {
    std::string noun = "cases";
    for (const uint32_t feature : {FeatureTable::familyFeature, FeatureTable::opFeature}) {
        const auto value = table.valueOf(rows.front(), feature);
        if (value && std::ranges::all_of(
                         rows, [&](size_t row) { return table.valueOf(row, feature) == value; })) {
            noun = table.features[feature].values[*value] +
                   (feature == FeatureTable::opFeature ? " cases" : "");
        }
    }
    std::string terms;
    for (const Condition& condition : conditions) {
        const Feature& feature = table.features[condition.feature];
        if (condition.feature == FeatureTable::opFeature) {
            noun = listText(feature, condition.values, " and ") + " cases";
        } else if (condition.feature != FeatureTable::familyFeature) {
            terms += fmt::format(" {} {} {} {}", terms.empty() ? "with" : "and", feature.name,
                                 condition.kind == Condition::Kind::OneOf   ? "="
                                 : condition.kind == Condition::Kind::Above ? ">"
                                                                            : "≤",
                                 listText(feature, condition.values, " or "));
        }
    }
    return noun + terms;
}

/// `are 6.1% slower on average`, and for a mean of about nothing, whether that is true of each.
std::string predicateOf(std::span<const double> logRatios, double tolerance) {
    const double ratio = std::exp(mean(logRatios));
    if (ratio >= 2 || ratio <= 0.5) {
        return ratio > 1 ? fmt::format("take {:.3g}× as long on average", ratio)
                         : fmt::format("are {:.3g}× as fast on average", 1 / ratio);
    }
    if (std::abs(ratio - 1) > tolerance / 3) {
        return fmt::format("are {:.1f}% {} on average", std::abs(ratio - 1) * 100,
                           ratio > 1 ? "slower" : "faster");
    }
    const auto beyond = std::ranges::count_if(
        logRatios, [&](double logRatio) { return std::abs(std::expm1(logRatio)) > tolerance; });
    return beyond == 0 ? "are unchanged"
                       : fmt::format("are unchanged on average, with {} beyond ±{:g}%", beyond,
                                     tolerance * 100);
}

bool movedTogether(std::span<const double> logRatios, double tolerance) {
    const double middle = mean(logRatios);
    const auto along = std::ranges::count_if(logRatios, [&](double logRatio) {
        return std::copysign(1.0, middle) * logRatio > tolerance / 3;
    });
    return along >= 0.9 * logRatios.size() && std::abs(middle) > studentRadius(logRatios, 1e-3);
}

std::vector<std::string> findingsOf(const Backend& backend, double tolerance) {
    const FeatureTable table = featuresOf(backend.keys);
    std::vector<size_t> rest(backend.keys.size());
    std::iota(rest.begin(), rest.end(), 0);
    const std::vector<Change> changes = withoutOutliers(backend.changes, rest);
    const PatternLimits limits{.leastContrast = tolerance / 2,
                               .leastGain = leastShareExplained * (rest.size() - 1) *
                                            sampleVariance(logRatiosOf(changes, rest))};

    std::vector<std::string> findings;
    std::vector<size_t> taken;
    while (findings.size() < mostPatterns) {
        const std::vector<Condition> conditions = bestPattern(table, changes, rest, limits);
        if (conditions.empty()) {
            break;
        }
        const auto fits = [&](size_t row) { return meets(table, row, conditions); };
        const auto inside = std::ranges::stable_partition(rest, std::not_fn(fits));
        findings.push_back(fmt::format(
            "{} {}{} {}", inside.size(), std::ranges::any_of(taken, fits) ? "other " : "",
            subjectOf(table, conditions, inside),
            predicateOf(logRatiosOf(backend.changes, inside), tolerance)));
        taken.insert(taken.end(), inside.begin(), inside.end());
        rest.resize(rest.size() - inside.size());
    }

    const std::vector<double> others = logRatiosOf(backend.changes, rest);
    if (!findings.empty()) {
        findings.back() +=
            fmt::format("; the remaining {} {}", rest.size(), predicateOf(others, tolerance));
    } else if (movedTogether(others, tolerance)) {
        findings.push_back(fmt::format("The {} cases {}, and no parameter stands out", rest.size(),
                                       predicateOf(others, tolerance)));
    }
    return findings;
}

} // namespace

std::vector<std::string> patternFindings(const Comparison& comparison) {
    std::map<std::string, Backend> backends;
    for (const CaseVerdict& each : comparison.cases) {
        if (each.verdict != Verdict::Failed && each.ratio > 0 && std::isfinite(*each.ratio)) {
            const ResultKey& key = comparison.after.results[each.after].key;
            Backend& backend = backends[key.backend];
            backend.keys.push_back(&key);
            backend.changes.push_back({std::log(*each.ratio), each.verdict});
        }
    }

    // The backend that changed most comes first.
    std::multimap<double, std::string, std::greater<>> ranked;
    for (const auto& [name, backend] : backends) {
        if (backend.keys.size() < fewestCases) {
            continue;
        }
        double weight = 0;
        for (const Change& change : backend.changes) {
            weight += change.logRatio * change.logRatio;
        }
        for (const std::string& finding : findingsOf(backend, comparison.tolerance)) {
            ranked.emplace(weight, backends.size() > 1 && !name.empty()
                                       ? fmt::format("{}: {}.", name, finding)
                                       : finding + ".");
        }
    }
    std::vector<std::string> findings;
    findings.reserve(ranked.size());
    for (auto& [weight, finding] : ranked) {
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace opscope
