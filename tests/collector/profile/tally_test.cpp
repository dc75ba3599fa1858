#include "collector/machine/topology.h"
#include "collector/sampling/session.h"
#include "tests/support/paths.h"

#include <algorithm>
#include <elf.h>
#include <gmock/gmock.h>

namespace opscope {
namespace {

constexpr int64_t ms = 1'000'000;

class Tallying : public testing::Test {
protected:
    /// A sample each millisecond of that time.
    void run(pid_t thread, int from, int to, const SampledFunction& function,
             Activity activity = Activity::Work) {
        for (int time = from + 1; time <= to; ++time) {
            m_samples.push_back({{time * ms, ms, 0, 1, thread}, &function, 0, noLoop, activity});
        }
        std::ranges::stable_sort(m_samples, {}, &Sample::timeNs);
    }

    ThreadTally tally(int threads, std::vector<Window> windows = {{0, 100 * ms}}) const {
        return tallySamples(m_samples, windows, threads, ChargeWaiting::ToLastFunction);
    }

    std::vector<PlacedSample> m_samples;
    SampledFunction m_first;
    SampledFunction m_second;
};

TEST_F(Tallying, WaitingIsChargedToWhatItFollows) {
    run(1, 0, 50, m_first);
    run(1, 50, 100, m_second);
    run(2, 0, 20, m_first);
    run(2, 20, 30, m_second, Activity::Barrier);
    run(2, 50, 90, m_second);
    const ThreadTally result = tally(2);
    EXPECT_NEAR((result.rows.at({Activity::Barrier, &m_first}).seconds[1]), 0.010, 1e-9);
    EXPECT_NEAR((result.rows.at({Activity::Asleep, &m_first}).seconds[1]), 0.020, 1e-9);
    EXPECT_NEAR((result.rows.at({Activity::Asleep, &m_second}).seconds[1]), 0.010, 1e-9);
    double total = 0;
    for (const auto& [key, row] : result.rows) {
        total += row.total();
    }
    EXPECT_NEAR(total, 0.2, 1e-9);
}

TEST_F(Tallying, ThreadsThatFollowOneAnotherShareALane) {
    for (int step = 0; step < 10; ++step) {
        run(10 + 2 * step, 10 * step, 10 * step + 10, m_first);
        run(11 + 2 * step, 10 * step, 10 * step + 5, m_first);
    }
    const ThreadTally result = tally(0);
    EXPECT_EQ(result.threads, 2);
    EXPECT_NEAR((result.rows.at({Activity::Work, &m_first}).seconds.at(0)), 0.10, 1e-9);
    EXPECT_NEAR((result.rows.at({Activity::Work, &m_first}).seconds.at(1)), 0.05, 1e-9);
}

TEST_F(Tallying, OnlyTheWindowsCount) {
    run(1, 0, 100, m_first);
    const ThreadTally result = tally(1, {{10 * ms + 1, 20 * ms + 1}, {60 * ms + 1, 90 * ms + 1}});
    EXPECT_NEAR(result.wallSeconds, 0.04, 1e-9);
    EXPECT_EQ((result.rows.at({Activity::Work, &m_first}).samples), 40);
    EXPECT_EQ((result.samplesLeftOut.at({Activity::Work, &m_first})), 60);
}

TEST(UnknownProcessor, GivesFunctionsAndSaysSo) {
    const test::TempDir folder;
    std::string image = test::readFile(test::binaryDir() / "test-bin/liblate.so");
    image[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_RISCV);
    const Module module(folder.write("foreign.so", image));
    const Function function = *std::ranges::find_if(module.functions(), [&](const Function& each) {
        return module.nameOf(each) == "latePart";
    });
    SampleLog recording;
    recording.samples = {{ms, ms, function.start + 8, 1, 1}};
    for (const Module::Segment& segment : module.segments()) {
        recording.mappings.push_back(
            {0, 1, segment.address, segment.bytes.size(), segment.offset, module.path()});
    }

    const ProfileOptions options;
    opscope::Run run;
    ProfileSession session(options, run);
    const Window window{0, ms};
    const ThreadTally tally =
        tallySamples(session.place(recording), {&window, 1}, 1, ChargeWaiting::ToWhole);
    session.addRows({&tally, 1}, "");
    session.finish();
    ASSERT_EQ(run.loops.size(), 1);
    EXPECT_EQ(run.loops[0].function, "latePart");
    EXPECT_EQ(run.loops[0].kind, row_kind::function);
    EXPECT_THAT(run.notes, testing::Contains(
                               testing::HasSubstr("cannot decode the instructions of foreign.so")));
}

TEST(Boundaries, ComeFromTheOrderInWhichThreadsTakeCpus) {
    const Topology topology("pack:2 numa:1 core:4 pu:2");
    const auto cpus = topology.cpusInOrder();
    EXPECT_EQ(topology.boundaries(cpus), (Facts{{"threads before a second NUMA node", "4"},
                                                {"threads before SMT siblings", "8"}}));
    EXPECT_TRUE(topology.boundaries(std::span(cpus).first(4)).empty());
}

} // namespace
} // namespace opscope
