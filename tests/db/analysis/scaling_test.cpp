#include "db/analysis/loops.h"
#include "db/analysis/scaling.h"

#include <gmock/gmock.h>

namespace opscope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Result timed(const std::string& name, int threads, double timeUs) {
    return {.key = {name, "cpu", threads}, .timeUs = timeUs};
}

TEST(Sweeps, RateEachCaseAgainstItsFewestThreads) {
    opscope::Run run;
    run.results = {timed("A", 8, 25),  timed("A", 2, 100), timed("B", 2, 100), timed("B", 4, 80),
                   timed("B", 8, 120), timed("C", 2, 1),   timed("C", 4, 1)};
    run.results.back().status = Status::Wrong;
    const auto sweeps = sweepsOf(run);
    ASSERT_EQ(sweeps.size(), 2);
    EXPECT_EQ(sweeps[0].caseText, "B");
    EXPECT_EQ(sweeps[0].points[sweeps[0].best].threads, 4);
    EXPECT_DOUBLE_EQ(sweeps[0].points[1].efficiency, 0.625);
    EXPECT_EQ(sweeps[1].points[1].result, 0);
    EXPECT_DOUBLE_EQ(sweeps[1].points[1].speedup, 4);
    EXPECT_DOUBLE_EQ(sweeps[1].points[1].efficiency, 1);
    EXPECT_THAT(scalingFindings(sweeps),
                testing::Contains(HasSubstr("B takes 1.50× as long on 8 as on 4")));
}

TEST(Sweeps, PreferFewerThreadsWhenMoreGainNothing) {
    opscope::Run run;
    run.results = {timed("A", 1, 100), timed("A", 2, 51), timed("A", 4, 50)};
    EXPECT_EQ(sweepsOf(run).at(0).best, 1);
    run.results.resize(1);
    EXPECT_TRUE(sweepsOf(run).empty());
}

LoopAtThreads at(int threads, int active, double slowest, double coverage) {
    return {.threads = threads,
            .activeThreads = active,
            .coverage = coverage,
            .maxThreadSeconds = slowest,
            .balanceSpeedup = 1};
}

std::vector<Loop> profile() {
    std::vector<Loop> loops{
        {.name = "1", .function = "dot", .byThreads = {at(2, 2, 4, 30), at(8, 8, 1, 10)}},
        {.name = "2", .function = "quantise", .byThreads = {at(2, 1, 2, 10), at(8, 1, 2, 2)}},
        {.name = "3",
         .function = "void (anonymous namespace)::blas<16, float>::gemm<4, 2>(long, long) const",
         .byThreads = {at(8, 8, 0.5, 3)}},
        {.name = "4", .function = "blip", .byThreads = {at(2, 1, 0.01, 0), at(8, 1, 0.01, 0)}}};
    loops[1].byThreads[1].reportedEfficiency = 1.25;
    loops[0].byThreads[1].flop = 3e9;
    return loops;
}

TEST(Loops, ScaleByTheSlowestThread) {
    const LoopAnalysis analysis = analyseLoops(profile());
    const LoopScaling& serial = analysis.loops.at(0);
    EXPECT_EQ(serial.serial, true);
    EXPECT_EQ(serial.at(8)->efficiency, 0.25);
    EXPECT_EQ(serial.at(8)->imbalance, 8);
    EXPECT_EQ(serial.at(8)->gflops, std::nullopt);
    const LoopScaling& parallel = analysis.loops.at(1);
    EXPECT_EQ(parallel.serial, false);
    EXPECT_EQ(parallel.at(8)->speedup, 4);
    EXPECT_EQ(parallel.at(8)->efficiency, 1);
    EXPECT_EQ(parallel.at(8)->gflops, 3);
}

TEST(Loops, ClaimNothingWithoutABaselineOrEnoughSamples) {
    const LoopAnalysis analysis = analyseLoops(profile());
    EXPECT_FALSE(analysis.loops.at(2).hasBaseline);
    EXPECT_EQ(analysis.loops.at(2).at(8)->efficiency, std::nullopt);
    EXPECT_EQ(analysis.loops.at(2).at(2), nullptr);
    EXPECT_EQ(analysis.loops.at(3).serial, std::nullopt);
    EXPECT_TRUE(analysis.loops.at(3).at(8)->thin);
}

TEST(Loops, FindingsLeadWithWhatIsUnexplained) {
    EXPECT_THAT(
        analyseLoops(profile()).findings,
        ElementsAre(HasSubstr("explain only 15–40% of"),
                    AllOf(StartsWith("quantise (loop 2) is serial"),
                          HasSubstr("is 0.25, although the table gives it 1.25")),
                    AllOf(StartsWith("No baseline"), HasSubstr(": blas::gemm<4,2> (loop 3)."))));
}

TEST(Loops, OneRunHasNoEfficiency) {
    const std::vector<Loop> loops{{.function = "f", .byThreads = {at(1, 1, 2, 95)}}, {}};
    const LoopAnalysis analysis = analyseLoops(loops);
    EXPECT_EQ(analysis.loops.at(0).at(1)->efficiency, std::nullopt);
    EXPECT_EQ(analysis.loops.at(0).serial, std::nullopt);
    EXPECT_TRUE(analysis.findings.empty());
    EXPECT_TRUE(analyseLoops({}).runs.empty());
}

} // namespace
} // namespace opscope
