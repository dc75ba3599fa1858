#include "db/analysis/impact.h"
#include "session.h"
#include "tiny_model.h"

#include <csignal>
#include <gmock/gmock.h>
#include <thread>

namespace opscope::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

const Words quickly = briefly + Words{"--tolerance", "90"};

class Model : public Session {
protected:
    void SetUp() override {
        if (!llamaBuild(5649) || !llamaBuild(9222)) {
            GTEST_SKIP() << "./dev test fetches these builds where micromamba is installed";
        }
        m_folder.write("tiny.gguf", tinyModel());
    }

    static std::string build(int number) { return *llamaBuild(number); }

    static Words bench(int number, const Words& more = {}) {
        return Words{build(number) + "/bin/llama-bench",
                     "-m",
                     "tiny.gguf",
                     "-t",
                     "1",
                     "-r",
                     "1",
                     "-p",
                     "40",
                     "-n",
                     "9"} +
               more;
    }

    Workload record(const Words& program, const Words& options = {}) {
        m_last = opscope(Words{"record", "--out", "tiny.suite"} + options + Words{"--"} + program);
        EXPECT_EQ(m_last.status, 0) << m_last.err;
        return parseWorkload(readFile(m_folder / "tiny.suite"), "tiny.suite");
    }

    static Call callOf(const Workload& workload, Phase phase, const std::string& op,
                       const std::string& role = {}) {
        const auto found = std::ranges::find_if(workload.calls, [&](const Call& call) {
            return call.phase == phase && call.opCase.op == op &&
                   (role.empty() || call.role == role);
        });
        return found == workload.calls.end() ? throw std::invalid_argument(op + " " + role)
                                             : *found;
    }

    opscope::Run lastRun(const Words& arguments) {
        m_last = opscope(arguments + briefly);
        EXPECT_EQ(m_last.status, 0) << m_last.err << m_last.out;
        return store().run(store().runs().back().id);
    }

    static void expectAllOk(const opscope::Run& run) {
        EXPECT_GT(run.results.size(), 30U);
        for (const Result& result : run.results) {
            EXPECT_EQ(result.status, Status::Ok) << result.key.caseText << ": " << result.reason;
        }
    }
};

TEST_F(Model, RecordingLeavesTheProgramsResultsAsTheyAre) {
    for (const int number : {5649, 9222}) {
        const Words generate{"taskset",
                             "-c",
                             std::to_string(sched_getcpu()),
                             build(number) + "/bin/llama-simple",
                             "-m",
                             "tiny.gguf",
                             "-n",
                             "3",
                             "hi"};
        const auto plain = Program(generate, m_folder.path()).wait();
        const auto workload = record(generate);
        EXPECT_GT(plain.out.size(), std::string("<s> hi\n").size());
        EXPECT_EQ(m_last.out, plain.out);
        EXPECT_EQ(workload.tokens[GenerationPhase], 1);
    }
}

TEST_F(Model, ASuiteHasEachPhasesRolesCountsAndPositions) {
    for (const int number : {5649, 9222}) {
        const auto workload = record(bench(number));
        EXPECT_EQ(workload.name, "tiny");
        EXPECT_EQ(workload.tokens, (std::array{40.0, 1.0}));
        const auto query = callOf(workload, PromptPhase, "MUL_MAT", "attn_q");
        EXPECT_EQ(query.count, 2);
        EXPECT_EQ(query.opCase.text(), "MUL_MAT(type=f32,ne=[64,40,1,1],op_params=[],"
                                       "sources=q8_0[64,64,1,1],f32[64,40,1,1])");
        EXPECT_EQ(callOf(workload, GenerationPhase, "MUL_MAT", "ffn_down").count, 2);
        EXPECT_EQ(callOf(workload, GenerationPhase, "MUL_MAT", "output").count, 1);
        // Positions 0 to 8, and 0 once more to warm up.
        for (const auto* op : {"ROPE", "SOFT_MAX"}) {
            EXPECT_EQ(*callOf(workload, PromptPhase, op).opCase.find("past"), "0");
            EXPECT_EQ(*callOf(workload, GenerationPhase, op).opCase.find("past"), "4");
        }
        EXPECT_EQ(record(bench(number), {"--skip-compute"}), workload);
    }
}

TEST_F(Model, ASuiteOfTheOldestBuildReplaysEverywhere) {
    for (const Words& attention : {Words{}, Words{"-fa", "1"}}) {
        record(bench(5649, attention));
        for (const auto& where : {build(5649), build(9222)}) {
            expectAllOk(lastRun({"check", where, "--suite", "tiny.suite"}));
        }
    }
}

TEST_F(Model, ExpertsReplayWithValidIndices) {
    m_folder.write("tiny.gguf", tinyModel(8));
    EXPECT_EQ(callOf(record(bench(9222)), GenerationPhase, "MUL_MAT_ID", "ffn_up_exps").count, 2);
    expectAllOk(lastRun({"check", build(9222), "--suite", "tiny.suite"}));
}

TEST_F(Model, AnOpThatABuildLacksIsUnsupportedAndItsShareIsStated) {
    record(bench(9222), {"--skip-compute"});
    const auto run = lastRun(
        {"run", build(5649), "--suite", "tiny.suite", "-o", "SWIGLU,ADD", "-p", "ne=.\\d+,1,"});
    ASSERT_EQ(run.results.size(), 2U);
    for (const Result& result : run.results) {
        const bool isNew = result.key.caseText.starts_with("SWIGLU");
        EXPECT_EQ(result.status, isNew ? Status::Unsupported : Status::Ok) << result.key.caseText;
    }
    EXPECT_GT(impactsOf(run).back().uncovered.share, 0);
    EXPECT_THAT(m_last.out, HasSubstr("Not covered in generation"));
}

TEST_F(Model, OpsThatTheCatalogueCannotRebuildRunAsRecorded) {
    m_folder.write(
        "new.suite",
        "model new\ngeneration 1 token\n"
        "1 a CONV_TRANSPOSE_1D(ne=[12,2],op_params=[0:1,2:1],sources=f32[3,2,4,1],f32[10,4,1,1])\n"
        "1 b XIELU(ne=[64],op_params=[1:1065353216],under=UNARY,sources=f32[64,1,1,1])\n"
        "1 c NOT_YET(ne=[64],op_params=[],sources=f32[64,1,1,1])\n"
        "1 d MAP_CUSTOM1(ne=[64],op_params=[0:4096],sources=f32[64,1,1,1])\n");
    const auto comparison =
        compare(Words{build(5649), build(9222), "--suite", "new.suite"} + quickly);
    std::map<std::string, std::string> outcomes;
    for (size_t i = 0; i < comparison.after.results.size(); ++i) {
        const Result& after = comparison.after.results[i];
        outcomes[after.key.caseText.substr(0, 5)] =
            std::string(nameOf(comparison.before.results[i].status))
                .append(" ")
                .append(nameOf(after.status));
    }
    EXPECT_EQ(outcomes, (std::map<std::string, std::string>{{"CONV_", "ok ok"},
                                                            {"XIELU", "unsupported ok"},
                                                            {"NOT_Y", "unsupported unsupported"},
                                                            {"MAP_C", "unsupported unsupported"}}));
}

TEST_F(Model, APromptsProductsGoToBlasAsInLlamaCpp) {
    const Words product{
        "run",    build(9222),
        "--case", "MUL_MAT(ne=[64,{8,40}],op_params=[],sources=q8_0[64,64,1,1],f32[64,40,1,1])",
        "-p",     "ne=.64,40"};
    EXPECT_EQ(lastRun(product).results.at(0).facts["ran on"], "blas");
    EXPECT_FALSE(
        lastRun(product + Words{"--weights", "plain"}).results.at(0).facts.contains("ran on"));
}

TEST_F(Model, CompareRecordsEachBuildsOwnGraphAndConfirms) {
    const auto comparison = compare(Words{build(5649), build(9222), "--model", "tiny.gguf",
                                          "--model-args", "-p 0 -n 4", "--confirm"} +
                                    quickly);
    const auto impacts = impactsOf(comparison);
    ASSERT_EQ(impacts.size(), 1U);
    EXPECT_EQ(impacts[0].uncovered.failed + impacts[0].uncovered.unmeasured, 0U);
    EXPECT_GT(std::ranges::min(impacts[0].hostUs), 0);
    const auto callsOf = [&](const std::string& op) {
        return std::ranges::find(impacts[0].parts, op, &ModelPart::op)->calls;
    };
    EXPECT_EQ(callsOf("SILU"), (std::array{2.0, 0.0}));
    EXPECT_EQ(callsOf("SWIGLU"), (std::array{0.0, 2.0}));
    ASSERT_TRUE(impacts[0].confirmation);
    const CaseVerdict& confirmed = comparison.cases[*impacts[0].confirmation];
    EXPECT_EQ(comparison.after.results[confirmed.after].key.caseText, "tg4(model=tiny)");
    EXPECT_GE(confirmed.rounds, 4);
    EXPECT_THAT(m_last.out, HasSubstr("Predicted tokens/s: generation"));
    EXPECT_THAT(opscope({"show", "--format", "json"}).out, HasSubstr("\"speed_change_percent\""));
}

TEST_F(Model, AServerThatIsStoppedStillGivesItsSuite) {
    const auto line = "'" + build(9222) +
                      "/bin/llama-bench' -m tiny.gguf -t 1 -p 0 -n 2 && touch ran; exec sleep 200";
    Program recorder(opscopeCommand({"record", "--out", "s.suite", "--", "sh", "-c", line}),
                     m_folder.path());
    while (!fs::exists(m_folder / "ran")) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    kill(recorder.pid(), SIGTERM);
    EXPECT_EQ(recorder.wait().status, 0);
    EXPECT_THAT(readFile(m_folder / "s.suite"), HasSubstr("ffn_down"));
}

TEST_F(Model, MistakesGetOneLine) {
    expectRefusal({"record", "--out", "x.suite"}, 2, "needs a file and a program");
    expectRefusal({"record", "--out", "tiny.gguf", "--", "true"}, 2, "is no recorded suite");
    expectRefusal({"record", "--out", "no/x.suite", "--", "true"}, 2, "that you may write to");
    expectRefusal({"record", "--out", "x.suite", "--", "./missing"}, 2, "cannot start ./missing");
    expectRefusal({"record", "--out", "x.suite", "--", "true"}, 3, "BUILD_SHARED_LIBS");
    EXPECT_FALSE(fs::exists(m_folder / "x.suite"));
    expectRefusal({"run", "--model", "missing.gguf"}, 2, "readable GGUF file");
    m_folder.write("cut.gguf", tinyModel().substr(0, 9000));
    expectRefusal({"run", build(9222), "--model", "cut.gguf"}, 2,
                  "llama-bench cannot run cut.gguf");
    expectRefusal({"compare", build(9222), build(9222), "--confirm"}, 2, "--model FILE.gguf");
    expectRefusal({"compare", "builtin", build(9222), "--confirm", "--model", "tiny.gguf"}, 2,
                  "builtin has none");
    EXPECT_FALSE(fs::exists(m_folder / "opscope.db"));
}

} // namespace
} // namespace opscope::test
