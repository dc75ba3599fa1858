#include "db/analysis/gate.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"
#include "db/analysis/summary.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace opscope {
namespace {

/// Draws rounds until the case settles, as the collector does.
CaseVerdict simulate(double change, double spread, const Thresholds& thresholds,
                     std::mt19937& random) {
    std::normal_distribution noise(std::log1p(change), spread);
    std::vector<double> rounds;
    Judgement judgement;
    while (!judgement.settled && rounds.size() < 40) {
        rounds.push_back(noise(random));
        judgement = judgeRounds(rounds, thresholds);
    }
    return judgement.verdict;
}

std::map<Verdict, int> verdictsOf(double change, double spread, const Thresholds& thresholds) {
    std::mt19937 random(1);
    std::map<Verdict, int> counts;
    for (int i = 0; i < 400; ++i) {
        ++counts[simulate(change, spread, thresholds, random).verdict];
    }
    return counts;
}

Result resultWith(const std::string& caseText, const std::vector<double>& roundTimes) {
    Result result{.key = {caseText, "cpu", 2}, .timeUs = roundTimes.front()};
    for (const double time : roundTimes) {
        result.rounds.push_back({static_cast<int>(result.rounds.size()) + 1, {time, time, time}});
    }
    return result;
}

/// Each case takes `ratio` times as long afterwards, give or take 0.1% from round to round.
Comparison comparisonWith(const std::vector<std::pair<std::string, double>>& ratios) {
    Comparison comparison;
    comparison.paired = true;
    for (const auto& [caseText, ratio] : ratios) {
        std::vector<double> after(10, 100 * ratio);
        for (size_t round = 0; round < after.size(); ++round) {
            after[round] *= round % 2 == 0 ? 1.001 : 0.999;
        }
        comparison.before.results.push_back(resultWith(caseText, std::vector(10, 100.0)));
        comparison.after.results.push_back(resultWith(caseText, after));
    }
    judgeComparison(comparison, {.cases = ratios.size()});
    return comparison;
}

TEST(Statistics, MatchKnownValues) {
    EXPECT_EQ(median({5, 1, 3}), 3);
    EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
    EXPECT_NEAR(robustDeviation({1, 2, 3, 4, 1000}), 1.4826, 1e-9);
    EXPECT_NEAR(studentFactor(9, 0.05), 2.262, 1e-3);
    EXPECT_FALSE(sequenceRadius(2, 1, 0.1));
}

TEST(ConfidenceSequence, CoversTheMeanAtEveryLookAtOnce) {
    constexpr int trials = 4000;
    constexpr double alpha = 0.1;
    std::mt19937 random(2);
    std::normal_distribution noise;
    int missed = 0;
    for (int trial = 0; trial < trials; ++trial) {
        double sum = 0;
        double squares = 0;
        for (int n = 1; n <= 100; ++n) {
            const double x = noise(random);
            sum += x;
            squares += x * x;
            const auto radius = sequenceRadius(n, squares / n - sum * sum / n / n, alpha);
            if (radius && std::abs(sum / n) > *radius) {
                ++missed;
                break;
            }
        }
    }
    EXPECT_LE(missed, alpha * trials);
    // An interval that never missed would be wider than it needs to be.
    EXPECT_GE(missed, alpha * trials / 4);
}

TEST(StoppingRule, RaisesNoAlarmWithoutAChange) {
    auto counts = verdictsOf(0, 0.015, {.cases = 25});
    EXPECT_EQ(counts[Verdict::Slower] + counts[Verdict::Faster], 0);
    EXPECT_GE(counts[Verdict::Same], 396);
}

TEST(StoppingRule, FindsChangesInBothDirections) {
    EXPECT_GE(verdictsOf(0.05, 0.015, {.cases = 25})[Verdict::Slower], 396);
    EXPECT_GE(verdictsOf(-0.05, 0.015, {.cases = 25})[Verdict::Faster], 396);
}

TEST(StoppingRule, DoesNotCallACleanTwoPercentTheSame) {
    EXPECT_GE(verdictsOf(0.02, 0.005, {.cases = 25})[Verdict::Slower], 396);
}

TEST(StoppingRule, SaysWhatWouldSettleANoisyCase) {
    const auto judgement = judgeRounds(std::vector{0.08, -0.07, 0.06, -0.05, 0.01}, {});
    EXPECT_EQ(judgement.verdict.verdict, Verdict::Undecided);
    EXPECT_GT(judgement.roundsToSettle, 10);
    EXPECT_NE(judgement.verdict.reason.find("--resume"), std::string::npos);
}

TEST(StoppingRule, KeepsMeasuringAcrossTheGate) {
    const std::vector rounds{0.095, 0.105, 0.09, 0.11, 0.1, 0.1};
    EXPECT_TRUE(judgeRounds(rounds, {}).settled);
    EXPECT_FALSE(judgeRounds(rounds, {.gate = 0.1}).settled);
}

TEST(Rounds, ShrugOffAStallAndADriftThatBothSidesSee) {
    Result before;
    Result after;
    before.rounds = {{1, {10, 10, 10, 90, 20, 20, 20, 20}}};
    after.rounds = {{1, {11, 11, 11, 11, 22, 22, 22, 22}}, {2, {5}}};
    const auto observations = roundLogRatios(before, after);
    ASSERT_EQ(observations.size(), 1U);
    EXPECT_NEAR(observations[0], std::log(1.1), 1e-12);
}

TEST(Gate, FailsOnlyAboveItsLimit) {
    const auto comparison = comparisonWith({{"A(n=1)", 1.0}, {"A(n=2)", 1.08}});
    EXPECT_EQ(checkGate(comparison, 0.05).outcome, Gate::Outcome::Failed);
    EXPECT_EQ(checkGate(comparison, 0.08).outcome, Gate::Outcome::CannotTell);
    EXPECT_EQ(checkGate(comparison, 0.10).outcome, Gate::Outcome::Passed);
    EXPECT_EQ(checkGate(comparisonWith({}), 0.10).outcome, Gate::Outcome::CannotTell);
}

TEST(Gate, FailsOnNewBreakageOnly) {
    const auto outcomeWith = [](Status before, Status after) {
        auto comparison = comparisonWith({{"A(n=1)", 1.0}, {"A(n=2)", 1.0}});
        comparison.before.results[1].status = before;
        comparison.after.results[1].status = after;
        judgeComparison(comparison, {});
        return checkGate(comparison, 0.05).outcome;
    };
    for (const auto status :
         {Status::Wrong, Status::Crashed, Status::Timeout, Status::Unsupported}) {
        EXPECT_EQ(outcomeWith(Status::Ok, status), Gate::Outcome::Failed);
        EXPECT_EQ(outcomeWith(status, status), Gate::Outcome::Passed);
        EXPECT_EQ(outcomeWith(status, Status::Ok), Gate::Outcome::Passed);
    }
    EXPECT_EQ(outcomeWith(Status::Wrong, Status::Crashed), Gate::Outcome::Failed);
}

TEST(Summary, ShowsASmallUniformChangeInTheGeometricMean) {
    const auto summary = summarise(comparisonWith({{"ADD(type=f32,ne=[1,1,1,1])", 1.008},
                                                   {"ADD(type=f32,ne=[2,1,1,1])", 1.008},
                                                   {"MUL(type=f32,ne=[1,1,1,1])", 1.0},
                                                   {"MUL(type=f32,ne=[2,1,1,1])", 1.0}}));
    EXPECT_EQ(summary.headline, "4 within ±3%");
    const auto add = std::ranges::find(summary.groups, "ADD", &Group::name);
    const auto mul = std::ranges::find(summary.groups, "MUL", &Group::name);
    ASSERT_TRUE(add != summary.groups.end() && mul != summary.groups.end());
    EXPECT_NEAR(add->ratio, 1.008, 1e-5);
    EXPECT_TRUE(add->changed);
    EXPECT_FALSE(mul->changed);
}

TEST(Summary, LeadsWithTheWorstAndWithWhatDiffers) {
    auto comparison =
        comparisonWith({{"A(n=1)", 1.0}, {"A(n=2)", 0.5}, {"A(n=3)", 1.1}, {"A(n=4)", 1.2}});
    comparison.before.build.facts = {{"cpu features", "SSE3 AVX"}, {"kind", "ggml"}};
    comparison.after.build.facts = {{"cpu features", "SSE3 AVX2 FMA"}, {"kind", "ggml"}};
    const auto summary = summarise(comparison);
    EXPECT_EQ(summary.order, (std::vector<size_t>{3, 2, 1, 0}));
    ASSERT_EQ(summary.differences.size(), 1U);
    EXPECT_EQ(summary.differences[0].before, "AVX");
    EXPECT_EQ(summary.differences[0].after, "AVX2 FMA");
}

} // namespace
} // namespace opscope
