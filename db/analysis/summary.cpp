#include "db/analysis/summary.h"

#include "db/analysis/differences.h"
#include "db/analysis/groups.h"
#include "db/analysis/impact.h"
#include "db/analysis/patterns.h"
#include "db/analysis/support.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/core.h>
#include <numeric>

namespace opscope {
namespace {

constexpr std::array readingOrder{Verdict::Failed,    Verdict::Slower,  Verdict::Faster,
                                  Verdict::Undecided, Verdict::Unrated, Verdict::Same};

std::string headlineOf(const Comparison& comparison, const std::map<Verdict, size_t>& counts) {
    std::string headline;
    for (const auto verdict : readingOrder) {
        if (const auto count = counts.find(verdict); count != counts.end()) {
            const auto words = verdict == Verdict::Same
                                   ? fmt::format("within ±{:g}%", 100 * comparison.tolerance)
                                   : std::string(nameOf(verdict));
            headline += fmt::format("{}{} {}", headline.empty() ? "" : ", ", count->second, words);
        }
    }
    return headline.empty() ? "nothing was compared" : headline;
}

std::vector<std::string> warningsOf(const Comparison& comparison, const Summary& summary) {
    const auto& before = comparison.before;
    const auto& after = comparison.after;
    std::vector<std::string> warnings;
    if (!comparison.complete) {
        warnings.emplace_back("Measuring stopped early. Repeat the command with --resume.");
    }
    if (!before.build.hash.empty() && before.build.hash == after.build.hash &&
        summary.differences.empty()) {
        warnings.emplace_back("Both sides are identical: the same libraries, run in the same way.");
    }
    const bool hasIntervals = std::ranges::any_of(
        comparison.cases, [](const CaseVerdict& verdict) { return verdict.interval.has_value(); });
    if (!comparison.paired && hasIntervals) {
        warnings.emplace_back(
            before.origin == "measured" && after.origin == "measured"
                ? "The runs were not interleaved, so any drift of the machine counts as a change."
                : "The verdicts rest on one process per side, so a lucky or unlucky process counts "
                  "as a change.");
    }
    for (const auto* run : {&before, &after}) {
        for (const auto& note : run->notes) {
            const auto& other = (run == &before ? after : before).notes;
            if (std::ranges::find(other, note) == other.end()) {
                warnings.push_back((run == &before ? "Before: " : "After: ") + note);
            } else if (run == &before) {
                warnings.push_back(note);
            }
        }
    }
    return warnings;
}

/// In a model, a change is as large as what it costs the phase that feels it most.
std::vector<double> sizesOf(const std::vector<CaseVerdict>& cases,
                            const std::vector<Impact>& impacts) {
    std::vector<double> sizes(cases.size());
    for (size_t i = 0; impacts.empty() && i < cases.size(); ++i) {
        sizes[i] = std::abs(std::log(cases[i].ratio.value_or(1)));
    }
    for (const Impact& impact : impacts) {
        for (const CaseCost& cost : impact.costs) {
            sizes[cost.verdict] = std::max(sizes[cost.verdict], std::abs(cost.cost));
        }
    }
    return sizes;
}

std::vector<size_t> orderOf(const std::vector<CaseVerdict>& cases,
                            const std::vector<double>& sizes) {
    std::vector<std::pair<ptrdiff_t, double>> ranks;
    ranks.reserve(cases.size());
    for (const auto& verdict : cases) {
        ranks.emplace_back(std::ranges::find(readingOrder, verdict.verdict) - readingOrder.begin(),
                           -sizes[ranks.size()]);
    }
    std::vector<size_t> order(cases.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t index) { return std::pair(ranks[index], index); });
    return order;
}

} // namespace

Summary summarise(const Comparison& comparison) {
    Summary summary;
    for (const auto& verdict : comparison.cases) {
        ++summary.counts[verdict.verdict];
    }
    summary.headline = headlineOf(comparison, summary.counts);
    const auto impacts = impactsOf(comparison);
    if (const auto prediction = predictionText(impacts); !prediction.empty()) {
        summary.headline = "Predicted tokens/s: " + prediction + ". Cases: " + summary.headline;
    }
    summary.findings = patternFindings(comparison);
    std::ranges::move(accuracyFindings(comparison), std::back_inserter(summary.findings));
    summary.differences = differencesBetween(comparison.before, comparison.after);
    std::ranges::move(kernelChanges(comparison), std::back_inserter(summary.differences));
    summary.warnings = warningsOf(comparison, summary);
    summary.groups = groupsOf(comparison);
    summary.order = orderOf(comparison.cases, sizesOf(comparison.cases, impacts));
    return summary;
}

} // namespace opscope
