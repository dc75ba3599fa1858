#include "db/analysis/loop_diff.h"
#include "db/analysis/loop_waiting.h"
#include "db/analysis/scaling.h"

#include <gmock/gmock.h>
#include <numeric>

namespace opscope {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// Sampled a thousand times a second.
LoopAtThreads sampled(const std::vector<double>& seconds) {
    const double total = std::reduce(seconds.begin(), seconds.end());
    const auto active =
        static_cast<int>(std::ranges::count_if(seconds, [](double s) { return s > 0; }));
    return {.threads = static_cast<int>(seconds.size()),
            .activeThreads = active,
            .seconds = total / seconds.size(),
            .maxThreadSeconds = std::ranges::max(seconds),
            .balanceSpeedup = std::ranges::max(seconds) * active / total,
            .samples = static_cast<int>(total * 1000),
            .threadSeconds = seconds};
}

/// 13 s on one thread. On four: 1 s serial, 2 s uneven, 2.5 s of a loop that should take 2, and
/// 0.25 s of barriers.
std::vector<Loop> planted() {
    std::vector<Loop> loops{
        {.name = "1", .function = "setUp", .byThreads = {sampled({1}), sampled({1, 0, 0, 0})}},
        {.name = "2", .function = "uneven", .byThreads = {sampled({4}), sampled({2, 1, 0.5, 0.5})}},
        {.name = "3",
         .function = "stream",
         .byThreads = {sampled({8}), sampled({2.51, 2.49, 2.5, 2.5})}},
        {.function = "[barrier]",
         .byThreads = {sampled({0.24, 2.26, 2.75, 2.75})},
         .kind = row_kind::waiting}};
    setShares(loops);
    return loops;
}

TEST(ScalingGap, SplitsIntoItsFourCauses) {
    const LoopAnalysis analysis = analyseLoops(planted());
    const ScalingGap gap = gapsOf(analysis.runs, Pairs::All).at(0);
    EXPECT_DOUBLE_EQ(gap.idealSeconds, 13.0 / 4);
    EXPECT_NEAR(gap.excess.serial, 0.75, 1e-9);
    EXPECT_NEAR(gap.excess.imbalance, 1, 1e-9);
    EXPECT_NEAR(gap.excess.barriers, 0.25, 1e-9);
    EXPECT_NEAR(gap.excess.work, 0.5, 1e-9);
    EXPECT_NEAR(gap.idealSeconds + gap.excess.total(), *analysis.runs[1].wallSeconds, 1e-9);
}

TEST(ProfileFindings, SizeWhatIsSerialOrImbalanced) {
    const auto findings = analyseLoops(planted()).findings;
    EXPECT_THAT(findings,
                Contains(AllOf(HasSubstr("setUp (loop 1) is serial"), HasSubstr("to 13.0×"))));
    EXPECT_THAT(findings,
                Contains(AllOf(HasSubstr("uneven (loop 2) is imbalanced"), HasSubstr("save 1 s"))));
    EXPECT_THAT(findings, Not(Contains(HasSubstr("stream"))));
    EXPECT_THAT(findings, Not(Contains(HasSubstr("[barrier]"))));
}

TEST(ProfileFindings, BlameBandwidthOnlyWhereMuchDataMoves) {
    auto loops = planted();
    loops[2].byThreads[1].modelSeconds = 2;
    loops[2].byThreads[1].bytes = 1e9;
    EXPECT_THAT(analyseLoops(loops).findings, Not(Contains(HasSubstr("bandwidth"))));
    loops[2].byThreads[1].bytes = 100e9;
    EXPECT_THAT(analyseLoops(loops).findings,
                Contains(AllOf(HasSubstr("stream (loop 3) is bandwidth-bound"),
                               HasSubstr("5.0× as long"))));
    loops[2].byThreads[1].modelSeconds.reset();
    loops[2].byThreads[0] = sampled({9.5});
    EXPECT_THAT(analyseLoops(loops).findings, Not(Contains(HasSubstr("bandwidth"))));
    loops[2].byThreads[0] = sampled({6});
    EXPECT_THAT(analyseLoops(loops).findings, Contains(AllOf(HasSubstr("probably bandwidth-bound"),
                                                             HasSubstr("at 60% of its speed"))));
}

TEST(ProfileFindings, AFewUnevenSamplesAreNoImbalance) {
    EXPECT_EQ(unevenSeconds(sampled({0.012, 0.006, 0.008, 0.006})), 0);
    EXPECT_NEAR(unevenSeconds(sampled({1.2, 0.6, 0.8, 0.6})), 0.4, 1e-9);
}

TEST(LoopTree, HasNoCycleWhateverTheFileSays) {
    const std::vector<Loop> loops{
        {.name = "1", .parent = "2"}, {.name = "2", .parent = "1"}, {.name = "3", .parent = "3"}};
    const auto rows = analyseLoops(loops).loops;
    EXPECT_EQ(std::ranges::count_if(rows, [](auto& row) { return row.parent.has_value(); }), 1);
}

TEST(Sweeps, HaveAKneeAndSayWhatABoundaryDoes) {
    opscope::Run run;
    run.conditions["threads before SMT siblings"] = "8";
    for (const auto& [threads, time] : {std::pair(1, 80.0), {2, 40}, {4, 21}, {8, 16}, {16, 20}}) {
        run.results.push_back({.key = {"A", "cpu", threads}, .timeUs = time});
    }
    const auto findings = scalingFindings(sweepsOf(run), boundariesOf(run));
    EXPECT_THAT(findings,
                Contains(AllOf(HasSubstr("knee is at 4"), HasSubstr("thread count is 8"))));
    EXPECT_THAT(findings,
                Contains(HasSubstr("beyond 8 use SMT siblings: 16 of them are 0.80× as fast")));
}

TEST(ProfileDiff, MatchesLoopsWhoseLinesMoved) {
    const auto loop = [](const char* function, const char* source, double seconds) {
        return Loop{.name = "1",
                    .function = function,
                    .source = source,
                    .byThreads = {sampled({seconds})},
                    .caseText = "A"};
    };
    Comparison comparison;
    comparison.before.results =
        comparison.after.results = {{.key = {"A", "cpu", 1}, .timeUs = 100}};
    comparison.cases = {{.verdict = Verdict::Slower, .ratio = 1.5}};
    EXPECT_FALSE(diffProfiles(comparison, 0));
    comparison.before.loops = {loop("dot", "a.c:10-12", 0.6), loop("dot", "a.c:20-22", 0.3),
                               loop("pack", "a.c:40", 0.1)};
    comparison.after.loops = {loop("dot.isra.0", "a.c:23-29", 0.7 / 1.5),
                              loop("dot.isra.0", "a.c:10-12", 0.6 / 1.5),
                              loop("convert", "a.c:50", 0.2 / 1.5)};
    const ProfileDiff diff = diffProfiles(comparison, 0).value();
    ASSERT_EQ(diff.rows.size(), 4);
    EXPECT_EQ(diff.rows[0].before, 1);
    EXPECT_NEAR(diff.rows[0].change(), 40e-6, 1e-12);
    EXPECT_FALSE(diff.rows[3].isClear);
    EXPECT_EQ(diff.rows[2].after, std::nullopt);
    EXPECT_THAT(diff.findings, testing::ElementsAre(HasSubstr("accounts for 80%"),
                                                    HasSubstr("it is new, at 20 µs"),
                                                    HasSubstr("pack (loop 1) offsets 20%")));
}

} // namespace
} // namespace opscope
