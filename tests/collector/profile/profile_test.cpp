// `opscope profile`, as its user runs it. A busy machine adds sleep, so times are held only against
// those of other loops.

#include "db/analysis/loop_diff.h"
#include "session.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <thread>

namespace opscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using Measure = std::optional<double> LoopAtThreads::*;

const std::string workload = binaryDir() / "test-bin/workload";

class Profile : public Session {
protected:
    void profile(const Words& arguments, int status = 0) {
        m_last = opscope(Words{"profile"} + arguments);
        ASSERT_EQ(m_last.status, status) << m_last.err;
        m_run = store().run(store().runs().back().id);
    }

    /// Over the rows whose function contains the text, at the most threads.
    double sumOf(Measure measure, const std::string& function = "") const {
        const int most = analyseLoops(m_run.loops).runs.back().threads;
        double sum = 0;
        for (const Loop& loop : m_run.loops) {
            if (loop.function.find(function) != std::string::npos &&
                loop.byThreads.back().threads == most) {
                sum += (loop.byThreads.back().*measure).value_or(0);
            }
        }
        return sum;
    }
    double flopOf(const std::string& function) const {
        return sumOf(&LoopAtThreads::flop, function);
    }
    double secondsOf(const std::string& function) const {
        return sumOf(&LoopAtThreads::seconds, function);
    }

    opscope::Run m_run;
};

/// By the sampler that the kernel allows, and by timers.
class ProfileBy : public Profile, public testing::WithParamInterface<bool> {
protected:
    void profileWorkload(const Words& options, const Words& arguments, int status = 0) {
        const Words sampler = GetParam() ? Words{"--sampler", "timers"} : Words{};
        profile(sampler + options + Words{"--", workload} + arguments, status);
    }
};

INSTANTIATE_TEST_SUITE_P(Samplers, ProfileBy, testing::Bool(),
                         [](const auto& each) { return each.param ? "Timers" : "Default"; });

TEST_P(ProfileBy, CountsTheWorkOfAProgram) {
    profileWorkload({"--threads", "2"}, {"known", "{threads}", "80"});
    EXPECT_EQ(flopOf("axpy"), 16 * 2 * 80e6);
    EXPECT_EQ(flopOf("evenPart"), 2 * 80e6);
    EXPECT_NEAR(flopOf("branchy") + flopOf("mayThrow"), 2 * 80e6, 1e3);
    EXPECT_EQ(sumOf(&LoopAtThreads::integerMultiplyAdds, "integerDot"), 80e6);
    EXPECT_EQ(sumOf(&LoopAtThreads::bytes, "axpy"), 16 * 12 * 80e6);
    EXPECT_NEAR(sumOf(&LoopAtThreads::coverage), 100, 1e-6);
    EXPECT_THAT(m_last.out, AllOf(HasSubstr("chain in evenPart"), HasSubstr("is scalar")));
}

TEST_P(ProfileBy, FindsAndSizesASerialSectionAndAnImbalance) {
    profileWorkload({"--threads", "1,2", "--no-count"}, {"planted", "{threads}", "120"});
    const LoopAnalysis analysis = analyseLoops(m_run.loops);
    EXPECT_THAT(analysis.findings,
                Contains(AllOf(HasSubstr("serialPart"), HasSubstr("is serial"))));
    EXPECT_THAT(analysis.findings,
                Contains(AllOf(HasSubstr("unevenPart"), HasSubstr("is imbalanced"))));
    for (const LoopScaling& loop : analysis.loops) {
        const std::string& function = m_run.loops[loop.loop].function;
        if (function == "serialPart" && !loop.points.back().thin) {
            EXPECT_NEAR(loop.speedupLimit.value(), 5, 2);
        } else if (function == "unevenPart" && !loop.points.back().thin) {
            EXPECT_NEAR(loop.at(2)->imbalance.value(), 1.5, 0.25);
        }
    }
    EXPECT_THAT(m_run.loops, Contains(AllOf(testing::Field(&Loop::kind, row_kind::waiting),
                                            testing::Field(&Loop::follows, "unevenPart"))));
    EXPECT_EQ(flopOf("serialPart"), 0);
}

TEST_P(ProfileBy, FollowsLateLibrariesAndThreads) {
    profileWorkload({"--threads", "3"}, {"late", "3", "30", binaryDir() / "test-bin/liblate.so"});
    EXPECT_EQ(flopOf("latePart"), 3 * 2 * 30e6);
    const Loop& loop = *std::ranges::find(m_run.loops, "latePart", &Loop::function);
    EXPECT_EQ(loop.module, "liblate.so");
    EXPECT_THAT(loop.source, HasSubstr("late.c:"));
    EXPECT_GT(secondsOf("latePart"), 1.5 * secondsOf("serialPart"));
}

TEST_P(ProfileBy, FollowsAForkAndAnExec) {
    profileWorkload({}, {"fork", "1", "30"});
    EXPECT_EQ(flopOf("serialPart"), 2 * 30e6);
    EXPECT_EQ(flopOf("evenPart"), 2 * 30e6);
    EXPECT_THAT(m_last.out, HasSubstr("forked"));
    profileWorkload({}, {"exec", "1", "30"});
    EXPECT_EQ(flopOf("serialPart"), 2 * 30e6);
    EXPECT_EQ(flopOf("axpy"), 16 * 2 * 30e6);
    EXPECT_THAT(m_last.out, HasSubstr("called exec"));
}

TEST_P(ProfileBy, ACrashLeavesAPartialProfile) {
    profileWorkload({}, {"crash", "1", "30"}, 3);
    EXPECT_GT(secondsOf("serialPart"), 0);
    EXPECT_THAT(m_last.err, AllOf(HasSubstr("crashed (Segmentation fault)"), HasSubstr("partial")));
}

TEST_P(ProfileBy, AProgramThatNeverEndsIsStopped) {
    profileWorkload({"--timeout", "1s"}, {"forever", "1", "1"}, 3);
    EXPECT_GT(secondsOf("evenPart"), 0);
    EXPECT_THAT(m_last.err, AllOf(HasSubstr("reached the time limit"), HasSubstr("partial")));
}

TEST_F(Profile, AnInterruptionKeepsWhatWasSampled) {
    Program program(
        opscopeCommand({"profile", "--threads", "1,2", "--", workload, "forever", "1", "30"}),
        m_folder.path());
    while (!exists(m_folder / "started")) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    kill(program.pid(), SIGINT);
    const Finished done = program.wait();
    EXPECT_EQ(done.status, 3);
    EXPECT_THAT(done.err, HasSubstr("On 1 thread, the program was interrupted"));
    EXPECT_THAT(done.out, HasSubstr("serialPart"));
}

TEST_F(Profile, ARunThatFailedIsNoPartOfASweep) {
    profile({"--no-count", "--threads", "1,2", "--", "sh", "-c",
             "\"$0\" known 1 10; [ {threads} = 1 ]", workload},
            3);
    EXPECT_THAT(m_last.err, HasSubstr("On 2 threads, the program exited with status 1"));
    EXPECT_EQ(analyseLoops(m_run.loops).runs.back().threads, 1);
}

TEST_F(Profile, DoesNotWaitForADaemon) {
    const auto done = opscope({"profile", "--threads", "1", "--", "sh", "-c",
                               R"("$0" known 1 20; (sleep 0.2; exec setsid true) &)",
                               binaryDir() / "test-bin/workload"});
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_FALSE(store().run(1).loops.empty());
}

TEST_F(Profile, BothPassesLeaveTheOutputAsItWas) {
    const std::string plain = Program({workload, "known", "2", "20"}, m_folder.path()).wait().out;
    profile({"--", "sh", "-c", "\"$0\" known 2 20 >> log", workload});
    EXPECT_EQ(readFile(m_folder / "log"), plain + plain);
    EXPECT_GT(flopOf("branchy"), 0);
}

TEST_F(Profile, APhaseLeavesOutWhatCameBefore) {
    profile({"--phase", "^axpy|evenPart", "--", workload, "exec", "1", "40"});
    EXPECT_EQ(secondsOf("serialPart") + secondsOf("branchy"), 0);
    EXPECT_EQ(flopOf("axpy"), 16 * 2 * 40e6);
    const auto done = opscope({"profile", "--from", "1h", "--", workload, "known", "1", "20"});
    EXPECT_EQ(done.status, 3);
    EXPECT_THAT(done.err, HasSubstr("no sample in the selected time"));
}

TEST_F(Profile, CountsTheWorkOfOneEvaluationOfACase) {
    const std::string product = "MUL_MAT(type_a=f32,type_b=f32,m=128,n=4,k=4096)";
    profile({"--case", product, "--cache", "hot", "--threads", "1,2", "--duration", "200ms",
             "--format", "json"});
    const double flop = 2.0 * 128 * 4 * 4096;
    EXPECT_NEAR(flopOf(""), flop, 0.02 * flop);
    EXPECT_EQ(m_run.results.size(), 2);

    const auto written = nlohmann::json::parse(m_last.out);
    for (const char* field :
         {"function", "source", "level", "serial", "vectorization_ratio", "case"}) {
        EXPECT_TRUE(written["loops"][0].contains(field)) << field;
    }
    EXPECT_EQ(written["gaps"][0]["to_threads"], 2);
    EXPECT_TRUE(written["scaling"][0]["best_threads"].is_number());

    const TempDir elsewhere;
    ASSERT_EQ(runOpscope(elsewhere, {"import", m_folder.write("profile.json", m_last.out)}).status,
              0);
    EXPECT_THAT(Store(elsewhere / "opscope.db", Store::Access::Read).run(1).loops,
                testing::UnorderedElementsAreArray(m_run.loops));
}

TEST_F(Profile, SaysThatAGenericBuildLeavesTheVectorWidthUnused) {
    const auto build = llamaBuild(9222);
    if (!build) {
        GTEST_SKIP() << "llama.cpp 9222 was not fetched";
    }
    profile(Words{*build, "--case", "MUL_MAT(type_a=q4_K,type_b=f32,m=256,n=1,k=4096)"} + briefly);
    EXPECT_THAT(analyseLoops(m_run.loops).findings,
                Contains(AllOf(HasSubstr("ggml_vec_dot_q4_K"), HasSubstr("-bit vector width"))));
    EXPECT_GE(sumOf(&LoopAtThreads::integerMultiplyAdds), 256 * 4096);
}

TEST_F(Profile, ExplainsACaseThatGotSlower) {
    const std::string product = "MUL_MAT(type_a=q4_0,type_b=f32,m=256,n=1,k=1024)";
    compare(
        Words{"builtin", "builtin", "--after-env", "OPSCOPE_CPU_ISA=baseline", "--case", product} +
        briefly);
    const auto done = opscope({"profile", "--slower", "--duration", "2s"});
    ASSERT_EQ(done.status, 0) << done.err;
    EXPECT_THAT(done.out, HasSubstr("% of the difference"));
    const Comparison comparison = store().comparison(1);
    const auto rows = diffProfiles(comparison, 0).value().rows;
    // Without inlining, the largest row can be a function that only the side before has.
    const LoopChange top =
        *std::ranges::find_if(rows, [](auto& row) { return row.after && row.title != "[asleep]"; });
    EXPECT_TRUE(top.isClear);
    EXPECT_EQ(comparison.after.loops[top.after.value()].module, "cpu.so");
    EXPECT_LE(comparison.after.loops[*top.after].vectorBits, 128);
}

TEST_F(Profile, RefusesWhatMakesNoSense) {
    expectRefusal({"profile", "--case", addCase, "--", "true"}, 2, "--case is for cases");
    expectRefusal({"profile", "--from", "2s"}, 2, "--from is for a program");
    expectRefusal({"profile", "--from", "2s", "--to", "1s", "--", "true"}, 2, "is not before");
    expectRefusal({"profile", "--phase", "(", "--", "true"}, 2, "--phase");
    expectRefusal({"profile", "--sampler", "guess"}, 2, "perf or timers");
    expectRefusal({"profile", "--backend", "cuda"}, 2, "samples the CPU");
    expectRefusal({"profile", "--slower"}, 2, "nothing has been compared");
    const auto done = opscope({"profile", "--", "./no-such-program"});
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr("cannot run ./no-such-program"));
    EXPECT_TRUE(store().runs().empty());
}

} // namespace
} // namespace opscope::test
