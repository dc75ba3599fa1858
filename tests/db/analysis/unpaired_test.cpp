#include "db/analysis/unpaired.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace opscope {
namespace {

using Pairs = std::vector<std::pair<size_t, size_t>>;

Run runOf(std::vector<Result> results, const std::string& origin = "llama-bench") {
    Run run;
    run.origin = origin;
    run.results = std::move(results);
    return run;
}

Comparison compareKeys(const std::vector<ResultKey>& before, const std::vector<ResultKey>& after) {
    const auto timed = [](const std::vector<ResultKey>& keys) {
        Run run;
        for (const auto& key : keys) {
            run.results.push_back({.key = key, .timeUs = 1});
        }
        return run;
    };
    return compareRuns(timed(before), timed(after), 0.03);
}

Pairs pairsOf(const Comparison& comparison) {
    Pairs pairs;
    for (const auto& verdict : comparison.cases) {
        pairs.emplace_back(verdict.before, verdict.after);
    }
    return pairs;
}

CaseVerdict verdictOn(const Result& before, const Result& after,
                      const std::string& origin = "llama-bench") {
    return compareRuns(runOf({before}, origin), runOf({after}, origin), 0.03).cases.at(0);
}

TEST(Matching, PairsEqualKeysAndListsTheRest) {
    const auto comparison =
        compareKeys({{"A()", "cuda", 1}, {"A()", "cuda", 2}, {"B()", "cuda", 1}},
                    {{"C()", "cuda:0", 1}, {"A()", "cuda:0", 2}});
    EXPECT_EQ(pairsOf(comparison), (Pairs{{1, 1}}));
    ASSERT_EQ(comparison.unmatched.size(), 3U);
    EXPECT_EQ(comparison.unmatched[1].reason, "only the before side has it");
    EXPECT_EQ(comparison.unmatched[2].key.caseText, "C()");
}

TEST(Matching, UnknownAgreesWithAnythingUnlessThatLeavesAChoice) {
    EXPECT_EQ(pairsOf(compareKeys({{"A()", ""}}, {{"A()", "cpu", 8}})), (Pairs{{0, 0}}));
    const auto sweep = compareKeys({{"A()", "cpu"}}, {{"A()", "cpu", 1}, {"A()", "cpu", 2}});
    EXPECT_TRUE(sweep.cases.empty());
    EXPECT_EQ(sweep.unmatched.size(), 3U);
    EXPECT_TRUE(compareKeys({{"A()", "cpu", 1}}, {{"A()", "cpu", 2}}).cases.empty());
}

TEST(Matching, OneDifferingBackendOnEachSideIsAPair) {
    EXPECT_EQ(pairsOf(compareKeys({{"A()", "cpu"}, {"A()", "cuda"}},
                                  {{"A()", "vulkan"}, {"A()", "cpu"}})),
              (Pairs{{1, 0}, {0, 1}}));
    EXPECT_TRUE(compareKeys({{"A()", "cpu"}, {"A()", "cuda"}}, {{"A()", "vulkan"}}).cases.empty());
}

TEST(Matching, RepeatsArePairedInOrder) {
    const auto comparison = compareKeys({{"A()"}, {"A()"}, {"A()"}}, {{"A()"}, {"A()"}});
    EXPECT_EQ(pairsOf(comparison), (Pairs{{0, 0}, {1, 1}}));
    EXPECT_EQ(comparison.unmatched.at(0).reason, "the before side lists it more often");
}

TEST(Unpaired, ABareTimeGivesOnlyARatio) {
    const auto verdict = verdictOn({.timeUs = 10, .stddevUs = 0.1}, {.timeUs = 20});
    EXPECT_EQ(verdict.verdict, Verdict::Unrated);
    EXPECT_EQ(verdict.ratio, 2);
    EXPECT_FALSE(verdict.interval);
}

TEST(Unpaired, DeviationsGiveWelchsInterval) {
    const auto verdict = verdictOn({.timeUs = 100, .stddevUs = 1, .sampleCount = 5},
                                   {.timeUs = 110, .stddevUs = 1.1, .sampleCount = 5});
    EXPECT_EQ(verdict.verdict, Verdict::Slower);
    // Student's t at 8 degrees of freedom is 2.306.
    EXPECT_NEAR(std::log(verdict.interval.value().high / 1.1), 2.306 * 0.01 * std::sqrt(0.4), 1e-5);
}

TEST(Unpaired, SamplesOfOneMeasuredProcessAreOneObservation) {
    const Result before{.timeUs = 10, .rounds = {{0, {10, 10.01, 9.99, 10}}}};
    const Result after{.timeUs = 5, .rounds = {{0, {5, 5.01, 4.99, 5}}}};
    EXPECT_EQ(verdictOn(before, after).verdict, Verdict::Faster);
    EXPECT_EQ(verdictOn(before, after, "measured").verdict, Verdict::Unrated);
    const Result stalled{.timeUs = 10, .rounds = {{0, {10, 10, 90}}, {1, {10.01}}, {2, {9.99}}}};
    EXPECT_EQ(verdictOn(stalled, stalled, "measured").verdict, Verdict::Same);
}

TEST(Unpaired, FailuresAndLostSupportFail) {
    const Result fine{.timeUs = 1};
    const Result unsupported{.status = Status::Unsupported};
    EXPECT_EQ(verdictOn(fine, unsupported).verdict, Verdict::Failed);
    EXPECT_EQ(verdictOn({}, {.status = Status::Wrong}).verdict, Verdict::Failed);
    EXPECT_EQ(compareRuns(runOf({unsupported}), runOf({fine}), 0.03).unmatched.size(), 1U);
    EXPECT_EQ(compareRuns(runOf({{}}), runOf({{}}), 0.03).unmatched.size(), 1U);
}

TEST(Unpaired, TheErrorBudgetIsSplitOverTheCases) {
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::lognormal_distribution<double> noise(0, 0.2);
    const auto noisyRun = [&] {
        std::vector<Result> results;
        for (int i = 0; i < 300; ++i) {
            results.push_back({.key = {std::to_string(i)}, .timeUs = 1, .rounds = {{}}});
            std::generate_n(std::back_inserter(results.back().rounds[0].timesUs), 5,
                            [&] { return noise(random); });
        }
        return runOf(results);
    };
    // Without the split, about 15 of these would be called changed.
    const auto cases = compareRuns(noisyRun(), noisyRun(), 0.03).cases;
    ASSERT_EQ(cases.size(), 300U);
    EXPECT_GE(std::ranges::count(cases, Verdict::Undecided, &CaseVerdict::verdict), 299);
}

} // namespace
} // namespace opscope
