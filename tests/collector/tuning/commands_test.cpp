#include "db/analysis/roofline.h"
#include "db/analysis/variants.h"
#include "session.h"

#include <nlohmann/json.hpp>
#include <set>

namespace opscope::test {
namespace {

using nlohmann::json;

const Words smallSum = briefly + Words{"--case", "ADD(type=f32,ne=[16,1,1,1])"};

/// With a cache folder of its own, so that no ceilings are kept yet.
class Tuning : public Session {
protected:
    Tuning() { setenv("XDG_CACHE_HOME", (m_folder / "cache").c_str(), 1); }

    json jsonOf(const Words& arguments, int status = 0) {
        m_last = opscope(arguments + Words{"--format", "json"});
        EXPECT_EQ(m_last.status, status) << m_last.err;
        return json::parse(m_last.out);
    }

    /// The one entry of the dispatch table.
    json tunePaced(const char* variants, const Words& more = {}, int status = 0) {
        setenv("PACED_VARIANTS", variants, 1);
        return jsonOf(Words{"tune", binaryDir() / "test-bin/paced.so"} + smallSum + more, status)
            .at("dispatch")
            .at(0);
    }

    opscope::Run lastRun() const { return store().run(store().runs().back().id); }
};

TEST_F(Tuning, FindsTheWinnerAndWhatTheDefaultLoses) {
    const json entry = tunePaced("200 400 100 800");
    EXPECT_EQ(entry["variant"], "100");
    EXPECT_EQ(entry["default"], "200");
    EXPECT_NEAR(entry["default_ratio"].get<double>(), 2, 0.3);
    EXPECT_LT(entry["low"], entry["high"]);
    EXPECT_EQ(entry["op"], "ADD");
    EXPECT_EQ(entry["params"]["type"], "f32");
    EXPECT_EQ(entry["variants"][3]["variant"], "800");
    EXPECT_EQ(entry["variants"][3]["rounds"], 1);
    EXPECT_EQ(jsonOf({"tune", "--stored", "1"})["dispatch"][0], entry);
    EXPECT_NE(opscope({"tune", "--stored", "1"}).out.find("The default loses over 2% in 1 of 1"),
              std::string::npos);
}

TEST_F(Tuning, DropsNothingWhenExhaustive) {
    const json entry = tunePaced("100 800", {"--exhaustive"});
    EXPECT_EQ(entry["variants"][1]["rounds"], 8);
    EXPECT_EQ(entry["default_ratio"], 1);
}

TEST_F(Tuning, NeverPicksAVariantThatFails) {
    const json entry = tunePaced("1crash 2wrong 400 100 100 3crash a=b,c ab_c");
    std::map<std::string, std::string> statuses;
    for (const json& each : entry["variants"]) {
        statuses[each["variant"]] = each["status"];
    }
    EXPECT_EQ(statuses, (std::map<std::string, std::string>{{"1crash", "crashed"},
                                                            {"2wrong", "wrong"},
                                                            {"400", "ok"},
                                                            {"100", "ok"},
                                                            {"3crash", "crashed"},
                                                            {"a=b,c", "ok"},
                                                            {"ab_c", "ok"}}));
    EXPECT_EQ(statuses[entry["variant"]], "ok");
    EXPECT_TRUE(entry["default_ratio"].is_null());
    std::set<ResultKey> keys;
    for (const Result& result : lastRun().results) {
        EXPECT_TRUE(keys.insert(result.key).second) << result.key.caseText;
    }
    EXPECT_TRUE(tunePaced("1wrong 2crash", {}, 3)["variant"].is_null());
}

TEST_F(Tuning, RunsTheExample) {
    const json table =
        jsonOf({"tune", binaryDir() / "test-bin/example_variants.so", "--threads", "1", "--cache",
                "hot", "--tolerance", "50", "--case", "MUL_MAT(type_a={f32,f16},m=64,n=1,k=256)"});
    ASSERT_EQ(table["dispatch"].size(), 1);
    ASSERT_EQ(table["dispatch"][0]["variants"].size(), 4);
    for (const json& each : table["dispatch"][0]["variants"]) {
        EXPECT_EQ(each["status"], "ok");
    }
    EXPECT_EQ(lastRun().results.back().status, Status::Unsupported);
    EXPECT_LT(std::ranges::count(readFile(sourceDir() / "examples/variants_plugin.c"), '\n'), 100);
}

TEST_F(Tuning, SaysWhenThereIsNothingToTune) {
    expectRefusal(Words{"tune"} + smallSum, 3,
                  "nothing to tune in builtin on cpu: its kernel has no variants");
    expectRefusal(Words{"tune", "--resume"} + smallSum, 2, "--resume");
    ASSERT_EQ(opscope(Words{"check"} + smallSum).status, 0);
    expectRefusal({"tune", "--stored", "1"}, 2, "run 1 was not made by opscope tune");
    expectRefusal({"roofline"}, 2, "run 1 has no timed case");
}

TEST_F(Tuning, MeasuresCeilingsOnceAndNeverForAComparison) {
    const Words sides{"builtin", "builtin", "--tolerance", "50"};
    EXPECT_TRUE(Roofline(compare(sides + twoCases).after).isEmpty());

    const json shown = jsonOf({"roofline"});
    ASSERT_EQ(shown["ceilings"].size(), 1);
    EXPECT_GT(shown["ceilings"][0]["memory_gb_per_s"], 0);
    ASSERT_EQ(shown["points"].size(), 2);
    for (const json& point : shown["points"]) {
        EXPECT_GT(point["ceiling_share"], 0);
        EXPECT_GT(point["before"]["ceiling_share"], 0);
    }

    const std::string fact = ceilingsFact({"cpu", 1});
    const std::string kept = lastRun().observed.at(fact);
    EXPECT_EQ(compare(sides + twoCases).before.observed.at(fact), kept);
    EXPECT_EQ(opscope({"roofline", "--measure"}).status, 0);
    EXPECT_NE(lastRun().observed.at(fact), kept);
}

TEST_F(Tuning, LeavesAnotherMachinesRunWithoutCeilings) {
    opscope::Run run;
    run.machine = {{"cpu", "elsewhere"}};
    run.results = {{.key = {addCase, "cpu", 1}, .timeUs = 1, .bytes = 1000}};
    Store(m_folder / "opscope.db", Store::Access::Write).add({&run, 1});
    expectRefusal({"roofline"}, 3, "the run was not measured on this machine");
}

} // namespace
} // namespace opscope::test
