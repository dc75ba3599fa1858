#include "db/analysis/patterns.h"
#include "db/analysis/summary.h"

#include <cmath>
#include <fmt/core.h>
#include <functional>
#include <gmock/gmock.h>
#include <random>

namespace opscope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::StartsWith;

struct Shape {
    std::string op;
    std::string type;
    int n = 0;
};

void addCase(Comparison& comparison, const ResultKey& key, double ratio,
             Verdict verdict = Verdict::Unrated) {
    const size_t index = comparison.cases.size();
    comparison.before.results.push_back({.key = key});
    comparison.after.results.push_back({.key = key});
    comparison.cases.push_back({index, index, verdict, ratio});
}

/// 144 matmuls and 48 other cases.
Comparison grid(const std::function<double(const Shape&)>& ratioOf, Comparison comparison = {},
                const std::string& backend = "cpu") {
    for (const std::string op : {"MUL_MAT", "MUL_MAT_ID", "MUL_MAT_X", "OTHER"}) {
        for (const std::string type : {"f16", "q4_0", "q8_0", "q4_K", "q5_K", "q6_K"}) {
            for (const int n : {1, 2, 4, 8, 32, 64, 128, 512}) {
                addCase(comparison, {fmt::format("{}(type_a={},m=64,n={})", op, type, n), backend},
                        ratioOf({op, type, n}));
            }
        }
    }
    return comparison;
}

class Patterns : public testing::Test {
protected:
    double noise(double deviation = 0.005) {
        return std::exp(std::normal_distribution(0.0, deviation)(m_random));
    }

    std::mt19937 m_random{7};
};

TEST_F(Patterns, FindsAThresholdWithinAFamilyOfOps) {
    const auto comparison =
        grid([&](const Shape& s) { return noise() * (s.op != "OTHER" && s.n > 8 ? 1.06 : 1); });
    EXPECT_THAT(
        summarise(comparison).findings,
        ElementsAre(testing::MatchesRegex("72 matmuls with n > 8 are (5.9|6.0|6.1)% slower on "
                                          "average; the remaining 120 are unchanged.")));
}

TEST_F(Patterns, FindsAListOfTypesAndASecondPattern) {
    const auto comparison = grid([&](const Shape& s) {
        return noise() * (s.type == "q4_0" || s.type == "q6_K" ? 0.8 : s.n == 1 ? 1.25 : 1);
    });
    EXPECT_THAT(patternFindings(comparison),
                ElementsAre(StartsWith("64 cases with type_a = q4_0 or q6_K are 20."),
                            AllOf(StartsWith("16 other cases with n = 1 are 2"),
                                  EndsWith("the remaining 112 are unchanged."))));
}

TEST_F(Patterns, KeepsBackendsApart) {
    const auto comparison =
        grid([&](const Shape& s) { return noise() * (s.op == "OTHER" ? 3 : 1); },
             grid([&](const Shape&) { return noise(); }), "cuda");
    EXPECT_THAT(patternFindings(comparison),
                ElementsAre(StartsWith("cuda: 48 OTHER cases take 3× as long")));
}

TEST_F(Patterns, AnOutlierHidesNothing) {
    auto comparison = grid([&](const Shape& s) { return noise() * (s.n == 512 ? 1.1 : 1); });
    comparison.cases[0].ratio = 100;
    EXPECT_THAT(patternFindings(comparison), ElementsAre(StartsWith("24 cases with n > 128 are")));
}

TEST_F(Patterns, SaysWhenEverythingMoved) {
    EXPECT_THAT(
        patternFindings(grid([&](const Shape&) { return 0.25 * noise(); })),
        ElementsAre("The 192 cases are 4× as fast on average, and no parameter stands out."));
}

TEST_F(Patterns, VerdictsCarryASmallGroupWithAWideSpread) {

    Comparison comparison;
    for (int i = 0; i < 40; ++i) {
        const bool hit = i % 10 == 0;
        addCase(comparison,
                {"X(type=t" + std::to_string(i % 10) + ",ne=[" + std::to_string(i / 10) + ",1])"},
                hit ? 1.1 + i * 0.02 : noise(), hit ? Verdict::Slower : Verdict::Same);
    }

    EXPECT_THAT(patternFindings(comparison), ElementsAre(StartsWith("4 X cases with type = t0")));
}

TEST_F(Patterns, NoiseGivesNoFindings) {
    std::student_t_distribution heavyTailed(2.0);
    const std::vector<std::function<double(const Shape&)>> kinds{
        [&](const Shape&) { return noise(0.05); },
        [&](const Shape& s) { return noise(s.n == 1 && s.type == "f16" ? 0.3 : 0.2 / s.n); },
        [&](const Shape&) { return std::exp(0.03 * heavyTailed(m_random)); }};
    int withFindings = 0;
    for (int trial = 0; trial < 300; ++trial) {
        withFindings += patternFindings(grid(kinds[trial % kinds.size()])).empty() ? 0 : 1;
    }
    EXPECT_LE(withFindings, 3); // The stated rate is 1%.
}

TEST_F(Patterns, NoiseGivesNoFindingsAmongFewCases) {
    int withFindings = 0;
    for (int trial = 0; trial < 300; ++trial) {
        Comparison comparison = grid([&](const Shape&) { return noise(0.05); });
        std::erase_if(comparison.cases,
                      [](auto& each) { return each.after >= 48 || each.after % 2; });
        withFindings += patternFindings(comparison).empty() ? 0 : 1;
    }
    EXPECT_LE(withFindings, 3);
}

TEST_F(Patterns, TakesFewCasesAndNamesOfAnyForm) {
    Comparison comparison;
    EXPECT_THAT(patternFindings(comparison), IsEmpty());
    for (int i = 0; i < 20; ++i) {
        addCase(comparison, {"BM_sort<(/" + std::to_string(i), "", 1 + i % 2}, i % 2 ? 1.5 : 1);
    }
    EXPECT_THAT(patternFindings(comparison),
                ElementsAre(StartsWith("10 cases with threads = 2 are 50.0% slower")));
}

} // namespace
} // namespace opscope
