#include "session.h"

#include <nlohmann/json.hpp>

namespace opscope::test {
namespace {

using nlohmann::json;
using CommandLine = Session;

TEST_F(CommandLine, RunsListsAndShowsWithTheFixedJsonFields) {
    const auto run = opscope({"run", "--case", matMulCase, "--threads", "2,1", "--label",
                              "it's <mine>", "--format", "json"});
    ASSERT_EQ(run.status, 0) << run.err;
    const auto results = json::parse(run.out)["runs"][0]["results"];
    ASSERT_EQ(results.size(), 2U);
    EXPECT_EQ(results[1]["case"], matMulCase);
    EXPECT_EQ(results[1]["backend"], "cpu");
    EXPECT_EQ(results[1]["threads"], 2);
    EXPECT_EQ(results[1]["status"], "ok");
    EXPECT_NEAR(results[1]["gflops"].get<double>() * results[1]["time_us"].get<double>(), 16.384,
                0.01);
    EXPECT_LT(results[1]["nmse"].get<double>(), 5e-4);
    EXPECT_TRUE(results[1].at("tokens_per_s").is_null());

    EXPECT_EQ(json::parse(opscope({"list", "--format", "json"}).out)["runs"][0]["label"],
              "it's <mine>");
    EXPECT_EQ(opscope({"show", "1", "--format", "json"}).out, run.out);
    EXPECT_EQ(opscope({"show", "it's <mine>", "--format", "json"}).out, run.out);
}

TEST_F(CommandLine, GatesOnASlowdownAndReopensItIdentically) {
    const auto comparison =
        compare(Words{planted(), planted(), "--after-env", "PLANTED_SLOWDOWN=200", "--fail-over",
                      "20", "--format", "json"} +
                    twoCases,
                1);
    const auto verdict = json::parse(m_last.out)["cases"][0];
    EXPECT_EQ(verdict["verdict"], "slower");
    EXPECT_GT(verdict["low"].get<double>(), 1.2);
    EXPECT_LT(verdict["ratio"].get<double>(), verdict["high"].get<double>());
    EXPECT_EQ(verdict["confidence"], 0.975);
    EXPECT_EQ(comparison.after.conditions.at("env PLANTED_SLOWDOWN"), "200");
    EXPECT_EQ(opscope({"show", "--format", "json"}).out, m_last.out);
    EXPECT_EQ(opscope({"compare", "1", "2", "--format", "json"}).out, m_last.out);
    EXPECT_EQ(
        json::parse(opscope({"compare", "1", "2", "-o", "ADD", "--format", "json"}).out)["cases"]
            .size(),
        1U);
}

TEST_F(CommandLine, PassesTheGateOnASpeedUp) {
    const auto comparison =
        compare(Words{planted(), planted(), "--before-env", "PLANTED_SLOWDOWN=200", "--fail-over",
                      "20", "--format", "md"} +
                twoCases);
    EXPECT_EQ(comparison.cases.at(0).verdict, Verdict::Faster);
    EXPECT_NE(m_last.out.find("2 faster"), std::string::npos) << m_last.out;
}

TEST_F(CommandLine, SaysWhenBothSidesAreIdentical) {
    compare(Words{"builtin", "builtin", "--tolerance", "50"} + twoCases);
    EXPECT_NE(m_last.out.find("Both sides are identical"), std::string::npos) << m_last.out;
}

TEST_F(CommandLine, ShardsCoverEachCaseOnce) {
    ASSERT_EQ(opscope(Words{"run", "--shard", "2/2"} + twoCases).status, 0);
    const auto results = store().run(1).results;
    ASSERT_EQ(results.size(), 1U);
    EXPECT_EQ(results[0].key.caseText, matMulCase);
}

TEST_F(CommandLine, RunsTheExamplePlugin) {
    const auto comparison = compare(Words{"builtin", binaryDir() / "test-bin/example_add.so",
                                          "--tolerance", "90", "--time-limit", "5s"} +
                                    twoCases);
    EXPECT_EQ(comparison.after.results.at(0).status, Status::Ok);
    EXPECT_LT(comparison.after.results.at(0).nmse.value(), 1e-12);
    EXPECT_EQ(comparison.after.results.at(1).status, Status::Unsupported);
}

TEST_F(CommandLine, RefusesBadInputInOneLineAndStoresNothing) {
    m_folder.write("empty/readme.txt", "");
    m_folder.write("static/ggml/src/libggml-base.a", "!<arch>\n");
    m_folder.write("two/a/libggml-base.so", "");
    m_folder.write("two/b/libggml-base.so", "");
    expectRefusal({"run", "empty"}, 2, "empty has no libggml-base.so");
    expectRefusal({"compare", "builtin", "static"}, 2, "-DBUILD_SHARED_LIBS=ON");
    expectRefusal({"run", "two"}, 2, "several ggml builds");
    expectRefusal({"compare", "builtin", "absent"}, 2, "absent does not exist");
    expectRefusal({"compare", "builtin"}, 2, "second build");
    expectRefusal({"run", "--case", "MUL_MUT(m=1)"}, 2, "MUL_MUT");
    expectRefusal({"run", "-o", "MUL_MUT"}, 2, "MUL_MUT");
    expectRefusal({"run", "--case", "MUL_MAT(m=1"}, 2, "MUL_MAT(m=1");
    expectRefusal({"run", "--suite", "absent"}, 2, "quick");
    expectRefusal({"run", "--threads", "0"}, 2, "--threads 0");
    expectRefusal({"run", "--cpus", "9999"}, 2, "--cpus 9999");
    expectRefusal({"run", "--cache", "warm"}, 2, "cold or hot");
    expectRefusal({"run", "--shard", "3/2"}, 2, "--shard");
    expectRefusal({"profile", "--"}, 2, "no program");
    expectRefusal({"run", "--frobnicate"}, 2, "--frobnicate");
    expectRefusal({"compare", "builtin", "builtin", "--tolerance", "-1"}, 2, "--tolerance");
    expectRefusal({"compare", "builtin", "builtin", "--after-env", "X"}, 2, "NAME=VALUE");
    expectRefusal({"compare", planted(), planted(), "--after-env", "PLANTED_FAULT=version"}, 2,
                  "rebuild");
    expectRefusal({"run", "--backend", "abacus"}, 3, "no device abacus");
    EXPECT_FALSE(std::filesystem::exists(m_folder / "opscope.db"));
}

TEST_F(CommandLine, DoctorDescribesTheMachineAndTheBuild) {
    const auto done = opscope({"doctor"});
    EXPECT_EQ(done.status, 0) << done.err;
    for (const auto* word : {"Advice", "topology", "features", "default threads"}) {
        EXPECT_NE(done.out.find(word), std::string::npos) << word;
    }
}

} // namespace
} // namespace opscope::test
