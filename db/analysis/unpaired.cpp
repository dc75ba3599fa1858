#include "db/analysis/unpaired.h"

#include "db/analysis/matching.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"
#include "db/analysis/verdict.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <sstream>

namespace opscope {
namespace {

// llama-bench's default. Its tables give a deviation, but not of how many samples.
constexpr int assumedSamples = 5;
// Observations that agree more closely than this do so by luck or by rounding.
constexpr double smallestDeviation = 0.0005;

/// Of log times.
struct Spread {
    double centre = 0;
    double variance = 0;
    int count = 0;

    double varianceOfMean() const {
        return std::max(variance, smallestDeviation * smallestDeviation) / count;
    }
};

bool isTimed(const Result& result) { return result.timeUs.value_or(0) > 0; }

std::optional<Spread> spreadOf(const Run& run, const Result& result) {
    // Samples from one process share its luck, so they count only where a file has nothing better.
    const bool isOneImportedProcess = run.origin != "measured" && result.rounds.size() == 1;
    auto times = isOneImportedProcess ? result.rounds.front().timesUs : roundMedians(result);
    if (times.size() > 1 && std::ranges::min(times) > 0) {
        std::ranges::transform(times, times.begin(), [](double time) { return std::log(time); });
        return Spread{mean(times), sampleVariance(times), static_cast<int>(times.size())};
    }
    const int count = result.sampleCount.value_or(assumedSamples);
    if (result.rounds.empty() && result.stddevUs.value_or(0) > 0 && count > 1) {
        const double relative = *result.stddevUs / *result.timeUs;
        return Spread{std::log(*result.timeUs), std::log1p(relative * relative), count};
    }
    return std::nullopt;
}

Estimate welchEstimate(const Spread& before, const Spread& after, const Thresholds& thresholds) {
    const double first = before.varianceOfMean();
    const double second = after.varianceOfMean();
    const double total = first + second;
    const double freedom =
        total * total / (first * first / (before.count - 1) + second * second / (after.count - 1));
    return {after.centre - before.centre,
            std::sqrt(total) * studentFactor(freedom, thresholds.changeAlpha()),
            std::sqrt(total) * studentFactor(freedom, Thresholds::sameAlpha)};
}

constexpr const char* intervalFact = "exported interval";

bool recallInterval(CaseVerdict& verdict, const Result& before, const Result& after,
                    const Thresholds& thresholds) {
    const auto fact = after.facts.find(intervalFact);
    if (fact == after.facts.end()) {
        return false;
    }
    std::string name;
    double partnerUs = 0;
    double ratio = 0;
    Interval interval;
    std::istringstream(fact->second) >> name >> ratio >> interval.low >> interval.high >>
        interval.confidence >> partnerUs;
    if (partnerUs != before.timeUs || std::min({ratio, interval.low, interval.high}) <= 0) {
        return false;
    }
    // The interval of `same` has too low a level to call a change.
    const double radius = std::log(interval.high / interval.low) / 2;
    const bool wasSame = verdictNamed(name) == Verdict::Same;
    applyVerdict(verdict, {std::log(ratio), wasSame ? std::nullopt : std::optional(radius), radius},
                 thresholds);
    verdict.interval = interval;
    return true;
}

void judge(CaseVerdict& verdict, const Comparison& comparison, const Thresholds& thresholds) {
    const Result& before = comparison.before.results[verdict.before];
    const Result& after = comparison.after.results[verdict.after];
    verdict.reason = failureOf(before, after);
    if (!verdict.reason.empty()) {
        verdict.verdict = Verdict::Failed;
        return;
    }
    if (recallInterval(verdict, before, after, thresholds)) {
        return;
    }
    const auto first = spreadOf(comparison.before, before);
    const auto second = spreadOf(comparison.after, after);
    if (!first || !second || !std::isfinite(first->variance + second->variance)) {
        verdict.verdict = Verdict::Unrated;
        verdict.ratio = *after.timeUs / *before.timeUs;
        return;
    }
    applyVerdict(verdict, welchEstimate(*first, *second, thresholds), thresholds);
    verdict.rounds =
        static_cast<int>(std::max<size_t>(1, std::min(before.rounds.size(), after.rounds.size())));
    if (verdict.verdict == Verdict::Undecided) {
        verdict.reason = fmt::format(
            "times differ by {:.1f}% within a side; repeat more often, or compare the builds",
            100 * std::sqrt(std::max(first->variance, second->variance)));
    }
}

std::string whyNotCompared(const Result& before, const Result& after) {
    if (before.status != Status::Ok || after.status != Status::Ok) {
        return unmatchedReasonOf(before, after);
    }
    if (isTimed(before) != isTimed(after)) {
        return isTimed(before) ? "the after side has no timing" : "the before side has no timing";
    }
    return isTimed(before) ? "" : "neither side has a timing";
}

} // namespace

void rememberInterval(const Result& before, Result& after, Verdict verdict, double ratio,
                      const Interval& interval) {
    after.facts[intervalFact] =
        fmt::format("{} {} {} {} {} {}", nameOf(verdict), ratio, interval.low, interval.high,
                    interval.confidence, before.timeUs.value_or(0));
}

Comparison compareRuns(Run before, Run after, double tolerance) {
    Comparison comparison;
    comparison.beforeRun = before.id;
    comparison.afterRun = after.id;
    comparison.tolerance = tolerance;
    Matching matching = matchResults(before, after);
    comparison.unmatched = std::move(matching.unmatched);
    for (const auto& [first, second] : matching.pairs) {
        auto reason = whyNotCompared(before.results[first], after.results[second]);
        if (reason.empty()) {
            comparison.cases.push_back({.before = first, .after = second});
        } else {
            comparison.unmatched.push_back({after.results[second].key, std::move(reason)});
        }
    }
    comparison.before = std::move(before);
    comparison.after = std::move(after);
    const Thresholds thresholds{tolerance, comparison.cases.size()};
    for (CaseVerdict& verdict : comparison.cases) {
        judge(verdict, comparison, thresholds);
    }
    return comparison;
}

} // namespace opscope
