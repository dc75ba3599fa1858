#include "db/analysis/paired.h"

#include "db/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace opscope {
namespace {

// Fewer rounds than this can miss a process that is sometimes slow.
constexpr size_t fewestRounds = 4;
constexpr size_t mostForeseenRounds = 1000;
// Rounds that agree more closely than this do so by luck.
constexpr double smallestSpread = 0.0005;

CaseVerdict verdictAt(size_t rounds, double logRatio, double variance,
                      const Thresholds& thresholds) {
    CaseVerdict verdict;
    applyVerdict(verdict,
                 {logRatio, sequenceRadius(rounds, variance, thresholds.changeAlpha()),
                  sequenceRadius(rounds, variance, Thresholds::sameAlpha)},
                 thresholds);
    verdict.rounds = static_cast<int>(rounds);
    return verdict;
}

bool isSettled(const CaseVerdict& verdict, const Thresholds& thresholds) {
    if (verdict.verdict == Verdict::Undecided || verdict.rounds < static_cast<int>(fewestRounds)) {
        return false;
    }
    const double change = std::abs(*verdict.ratio - 1);
    const auto [low, high, confidence] = *verdict.interval;
    if (verdict.verdict == Verdict::Same) {
        // `same` takes fewer rounds than `slower`, and would hide a small, clean change.
        return change <= thresholds.floor() || (low <= 1 && high >= 1);
    }
    const bool straddlesGate =
        thresholds.gate && low <= 1 + *thresholds.gate && high > 1 + *thresholds.gate;
    // Stopping at the first sign of a change would quote it too large, and too vaguely to act on.
    const bool isPinned = std::log(high / low) <= std::abs(std::log(*verdict.ratio));
    return isPinned && !straddlesGate;
}

std::string whatWouldSettle(const Judgement& judgement, double spread) {
    if (judgement.verdict.rounds < 2) {
        return "not measured enough yet; continue with --resume";
    }
    if (judgement.verdict.rounds + judgement.roundsToSettle >= int{mostForeseenRounds}) {
        return fmt::format("rounds differ by {:.1f}%; use a quieter machine or a wider --tolerance",
                           100 * spread);
    }
    return fmt::format("rounds differ by {:.1f}%; about {} more would settle it (--resume)",
                       100 * spread, judgement.roundsToSettle);
}

} // namespace

std::vector<double> neighbourLogRatios(std::span<const double> beforeUs,
                                       std::span<const double> afterUs) {
    std::vector<double> logRatios;
    for (size_t i = 0; i < beforeUs.size(); ++i) {
        for (size_t j = i == 0 ? 0 : i - 1; j < std::min(i + 2, afterUs.size()); ++j) {
            logRatios.push_back(std::log(afterUs[j] / beforeUs[i]));
        }
    }
    return logRatios;
}

std::vector<double> roundLogRatios(const Result& before, const Result& after) {
    std::vector<double> observations;
    for (const auto& first : before.rounds) {
        const auto second = std::ranges::find(after.rounds, first.number, &Round::number);
        if (second == after.rounds.end()) {
            continue;
        }
        auto logRatios = neighbourLogRatios(first.timesUs, second->timesUs);
        if (!logRatios.empty()) {
            observations.push_back(median(std::move(logRatios)));
        }
    }
    return observations;
}

Judgement judgeRounds(std::span<const double> logRatios, const Thresholds& thresholds) {
    const size_t rounds = logRatios.size();
    Judgement judgement;
    double spread = smallestSpread;
    double centre = 0;
    if (rounds > 0) {
        centre = mean(logRatios);
        if (rounds > 1) {
            const auto n = static_cast<double>(rounds);
            spread = std::max(spread, std::sqrt(sampleVariance(logRatios) * (n - 1) / n));
        }
        judgement.verdict = verdictAt(rounds, centre, spread * spread, thresholds);
        judgement.settled = isSettled(judgement.verdict, thresholds);
    }
    if (!judgement.settled) {
        size_t enough = rounds + 1;
        while (enough < mostForeseenRounds &&
               !isSettled(verdictAt(enough, centre, spread * spread, thresholds), thresholds)) {
            enough += 1 + enough / 16;
        }
        judgement.roundsToSettle = static_cast<int>(enough - rounds);
    }
    if (judgement.verdict.verdict == Verdict::Undecided) {
        judgement.verdict.reason = whatWouldSettle(judgement, spread);
    }
    return judgement;
}

Judgement judgePair(const Result& before, const Result& after, const Thresholds& thresholds) {
    if (auto failure = failureOf(before, after); !failure.empty()) {
        return {.verdict = {.verdict = Verdict::Failed, .reason = std::move(failure)},
                .settled = true};
    }
    return judgeRounds(roundLogRatios(before, after), thresholds);
}

void judgeComparison(Comparison& comparison, const Thresholds& thresholds) {
    comparison.cases.clear();
    comparison.unmatched.clear();
    for (size_t i = 0; i < comparison.after.results.size(); ++i) {
        const auto& before = comparison.before.results[i];
        const auto& after = comparison.after.results[i];
        if (auto reason = unmatchedReasonOf(before, after); !reason.empty()) {
            comparison.unmatched.push_back({after.key, std::move(reason)});
            continue;
        }
        auto verdict = judgePair(before, after, thresholds).verdict;
        verdict.before = verdict.after = i;
        comparison.cases.push_back(std::move(verdict));
    }
}

std::vector<double> roundMedians(const Result& result) {
    std::vector<double> medians;
    for (const auto& round : result.rounds) {
        if (!round.timesUs.empty()) {
            medians.push_back(median(round.timesUs));
        }
    }
    return medians;
}

int roundsToPinTime(const Result& result, double tolerance) {
    constexpr int fewest = 3;
    auto logTimes = roundMedians(result);
    const int rounds = static_cast<int>(logTimes.size());
    if (rounds < fewest) {
        return fewest - rounds;
    }
    std::ranges::transform(logTimes, logTimes.begin(), [](double time) { return std::log(time); });
    const double excess = *studentRadius(logTimes, Thresholds::sameAlpha) / tolerance;
    const double needed = std::min(rounds * excess * excess, double{mostForeseenRounds});
    return std::max(0, static_cast<int>(std::ceil(needed)) - rounds);
}

} // namespace opscope
