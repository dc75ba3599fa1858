#include "db/analysis/impact.h"
#include "db/analysis/paired.h"
#include "db/analysis/summary.h"
#include "db/analysis/unpaired.h"
#include "db/analysis/weighted_sum.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace opscope {
namespace {

constexpr auto suite = R"(model toy
prompt 100 tokens
  10 ffn   BIG()
   1 head  HEAD()
generation 1 token
  20 norm  SMALL()
  20 skip  SMALL()
   1 head  HEAD()
)";

using Times = std::map<std::string, double>;
const Times usual{{"BIG()", 90}, {"HEAD()", 100}, {"SMALL()", 2.5}};

/// A time of zero is an op that the build lacks.
Run runOf(const Times& times, const char* text = suite, double wobble = 0.002) {
    const Workload workload = parseWorkload(text, "");
    const CallMarker marker(workload);
    Run run{{.origin = "measured"}};
    marker.mark(run);
    for (const auto& [caseText, timeUs] : times) {
        Result result{{caseText, "cpu", 2}, timeUs > 0 ? Status::Ok : Status::Unsupported};
        result.bytes = 1000;
        for (int round = 0; timeUs > 0 && round < 9; ++round) {
            result.timeUs = timeUs;
            result.rounds.push_back({round, {timeUs * (1 + (round % 3 - 1) * wobble)}});
        }
        marker.mark(run.results.emplace_back(result));
    }
    return run;
}

Comparison paired(Run before, const Times& after, const char* text = suite) {
    Comparison comparison{{.paired = true}, std::move(before), runOf(after, text, -0.002)};
    judgeComparison(comparison, {});
    return comparison;
}

TEST(Impact, WeighsChangesByTheirShareOfEachPhase) {
    const auto comparison =
        paired(runOf(usual), {{"BIG()", 99}, {"HEAD()", 100}, {"SMALL()", 2.9}});
    const auto impacts = impactsOf(comparison);
    ASSERT_EQ(impacts.size(), 2U);
    EXPECT_NEAR(*impacts[0].tokensPerSecond(0), 100 / 1000e-6, 1);
    EXPECT_NEAR(*impacts[0].ratio, 1.09, 1e-4);
    EXPECT_NEAR(*impacts[1].ratio, 1.08, 1e-4);
    EXPECT_LT(impacts[0].interval->low, 1.09);
    EXPECT_GT(impacts[0].interval->low, 1.08);
    EXPECT_EQ(impacts[1].costs[0].roles, "norm, skip");
    EXPECT_NEAR(impacts[1].costs[0].cost, 0.08, 1e-4);
    EXPECT_EQ(impacts[1].parts.size(), 3U);

    // SMALL changed most, and BIG costs most.
    const Summary summary = summarise(comparison);
    EXPECT_EQ(summary.order, (std::vector<size_t>{0, 2, 1}));
    EXPECT_TRUE(summary.headline.starts_with("Predicted tokens/s: prompt -8.3% ("))
        << summary.headline;
}

TEST(Impact, CountsAnOpThatOnlyOneSideCalls) {
    constexpr auto fused = "model toy\ngeneration 1 token\n20 norm FUSED()\n1 head HEAD()";
    const Times all{{"FUSED()", 2.5}, {"HEAD()", 100}, {"SMALL()", 2.5}};
    Times old = all;
    old["FUSED()"] = 0;
    const Impact together = impactsOf(paired(runOf(old), all, fused)).back();
    EXPECT_NEAR(*together.ratio, 0.75, 1e-4);
    EXPECT_NEAR(together.graphCost, -0.25, 1e-4);
    EXPECT_EQ(together.uncovered.failed, 0U);
    const auto apart =
        compareRuns(runOf(usual), runOf({{"FUSED()", 2.5}, {"HEAD()", 100}}, fused), 0.03);
    EXPECT_NEAR(*impactsOf(apart).back().ratio, 0.75, 1e-4);
}

TEST(Impact, CountsTheHostsTimeWhereBothSidesKnowIt) {
    auto comparison = paired(runOf(usual), usual);
    Workload workload = parseWorkload(suite, "");
    workload.hostUs = {0, 50};
    CallMarker(workload).mark(comparison.before);
    EXPECT_NEAR(*impactsOf(comparison).back().ratio, 1, 1e-4);
    workload.hostUs = {0, 25};
    CallMarker(workload).mark(comparison.after);
    const Impact impact = impactsOf(comparison).back();
    EXPECT_NEAR(*impact.ratio, 0.9, 1e-4);
    EXPECT_NEAR(impact.hostCost, -0.1, 1e-4);
    EXPECT_NEAR(impact.graphCost, 0, 1e-4);
}

TEST(Impact, StatesTheShareThatIsNotCovered) {
    Times lacking = usual;
    lacking["HEAD()"] = 0;
    const Impact known = impactsOf(paired(runOf(usual), lacking)).front();
    EXPECT_NEAR(known.uncovered.share, 0.1, 1e-6);
    EXPECT_FALSE(known.uncovered.isEstimate);
    EXPECT_NEAR(*known.ratio, 1, 1e-4);

    // It moves as many bytes as BIG does.
    const Impact guessed = impactsOf(runOf(lacking)).front();
    EXPECT_NEAR(guessed.uncovered.share, 90.0 / 990, 1e-6);
    EXPECT_TRUE(guessed.uncovered.isEstimate);
}

TEST(Impact, PredictsNothingFromAPartOfTheModel) {
    const auto impacts = impactsOf(paired(runOf({{"BIG()", 90}}), {{"BIG()", 180}}));
    ASSERT_EQ(impacts.size(), 1U);
    EXPECT_EQ(impacts[0].uncovered.unmeasured, 1U);
    EXPECT_EQ(predictionText(impacts), "");
    EXPECT_FALSE(impacts[0].tokensPerSecond(0));
}

TEST(Impact, ReadsALogsCallsByGraph) {
    opscope::Run log;
    const auto add = [&](const char* graph, const std::string& caseText, double timeUs) {
        log.results.push_back({.key = {caseText, "vulkan"},
                               .timeUs = timeUs,
                               .calls = 10,
                               .facts = {{"graph", graph}}});
    };
    add("1", "MUL_MAT(m=8,n=50,k=32)", 400);
    add("1", "ADD", 100);
    add("2", "MUL_MAT(m=8,n=1,k=32)", 90);
    add("3", "MUL_MAT(m=8,n=1,k=32)", 80);
    add("3", "MUL_MAT(m=8,n=4,k=32,bs=[8,1])", 30);
    const auto impacts = impactsOf(log);
    ASSERT_EQ(impacts.size(), 2U);
    EXPECT_NEAR(*impacts[0].tokensPerSecond(0), 10'000, 1e-6);
    EXPECT_NEAR(*impacts[1].tokensPerSecond(0), 1000, 1e-6);
}

TEST(WeightedSum, CoversTheTruthThoughTermsShareTheirRoundsBias) {
    std::mt19937_64 random(1);
    std::normal_distribution normal;
    constexpr int trials = 2000;
    int covered = 0;
    for (int trial = 0; trial < trials; ++trial) {
        std::vector<double> bias(12);
        std::ranges::generate(bias, [&] { return 0.02 * normal(random); });
        WeightedSum sum;
        double estimate = 0;
        for (size_t term = 0; term < 10; ++term) {
            std::vector<double> rounds(bias.begin(), bias.begin() + 6 + term % 7);
            for (double& round : rounds) {
                round += 0.01 * normal(random);
                estimate += 0.1 * round / static_cast<double>(rounds.size());
            }
            sum.add(0.1, rounds);
        }
        covered += std::abs(estimate) <= sum.radius(0.05).value() ? 1 : 0;
    }
    EXPECT_NEAR(covered, 0.95 * trials, 0.02 * trials);
}

} // namespace
} // namespace opscope
