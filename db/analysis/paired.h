#pragma once

// Verdicts from rounds in which both sides were interleaved, and the rule for when to stop.

#include "db/analysis/verdict.h"

#include <span>

namespace opscope {

/// log(after ÷ before) of each sample with its partner and with the partner's two neighbours.
std::vector<double> neighbourLogRatios(std::span<const double> beforeUs,
                                       std::span<const double> afterUs);

/// One observation per round that both sides have: the median of its neighbourLogRatios.
std::vector<double> roundLogRatios(const Result& before, const Result& after);

struct Judgement {
    CaseVerdict verdict;
    bool settled = false;   ///< More rounds would not change what the user does.
    int roundsToSettle = 0; ///< An estimate of how many more it takes.
};

Judgement judgeRounds(std::span<const double> logRatios, const Thresholds& thresholds);

/// As judgeRounds, but a result with another status than Ok settles it as `failed`.
Judgement judgePair(const Result& before, const Result& after, const Thresholds& thresholds);

/// Rebuilds the verdicts of a comparison whose runs have the same cases at the same indices.
void judgeComparison(Comparison& comparison, const Thresholds& thresholds);

/// The median of each round: the observations of a run that is measured alone.
std::vector<double> roundMedians(const Result& result);

/// How many more rounds a result that is measured alone needs to pin its time within `tolerance`.
int roundsToPinTime(const Result& result, double tolerance);

} // namespace opscope
