// The formats that programs read.

#include "examples.h"
#include "kernels/cases/error.h"

#include <cmath>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sstream>
#include <tinyxml2.h>

namespace opscope::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Json, AComparisonHasTheFixedFields) {
    const json parsed = json::parse(written(exampleComparison(), Format::Json));
    EXPECT_EQ(parsed["cases"][0], json::parse(R"json({
        "case": "MUL_MAT(type_a=q4_K,type_b=f32,m=1,n=1,k=14336)", "backend": "cpu", "threads": 2,
        "verdict": "slower", "ratio": 1.25, "low": 1.23, "high": 1.27, "confidence": 0.99,
        "rounds": 2, "before_us": 1000, "after_us": 1250, "before_backend": "cpu",
        "reason": null})json"));
    EXPECT_TRUE(parsed["cases"][3].at("ratio").is_null());
    EXPECT_EQ(parsed["unmatched"][0]["reason"], "only before");
    EXPECT_EQ(parsed["id"], 3);
    EXPECT_EQ(parsed["after"]["id"], 6);
    EXPECT_EQ(parsed["summary"]["counts"]["same"], 2);
}

TEST(Json, ARunCarriesItsSamplesAndUnknownIsNull) {
    opscope::Run run = exampleRun();
    run.results[2].nmse = NAN;
    const json parsed = json::parse(written(run, Format::Json))["runs"][0];
    const json& result = parsed["results"][0];
    EXPECT_EQ(result["time_us"], 1000);
    EXPECT_DOUBLE_EQ(result["gflops"].get<double>(), 2);
    EXPECT_TRUE(result.at("tokens_per_s").is_null());
    EXPECT_EQ(result["rounds"][1]["times_us"], json::parse("[1000, 1010]"));
    EXPECT_TRUE(parsed["results"][2].at("nmse").is_null());
    EXPECT_EQ(parsed["results"][3]["status"], "crashed");
    EXPECT_EQ(parsed["machine"]["cpu"], "Example 9000");
}

TEST(Json, AProfileHasItsLoops) {
    const json loop = json::parse(written(exampleProfile(), Format::Json))["loops"][0];
    EXPECT_EQ(loop["function"], "quantise");
    EXPECT_EQ(loop["serial"], true);
    EXPECT_EQ(loop["vectorization_ratio"], 60);
    EXPECT_EQ(loop["by_threads"][1]["efficiency"], 0.25);
    EXPECT_EQ(loop["by_threads"][1]["max_thread_s"], 2);
    EXPECT_TRUE(loop["by_threads"][1].at("gflops").is_null());
}

TEST(Json, LabelsSurviveAsAscii) {
    opscope::Run run = exampleRun();
    run.label = "🚀" + awkward;
    const std::string text = written(run, Format::Json);
    EXPECT_EQ(text.find_first_of("\x1b\x9b\xff"), std::string::npos);
    EXPECT_EQ(json::parse(text)["runs"][0]["label"],
              run.label.substr(0, run.label.size() - 1) + "�");
}

TEST(Json, AnEmptyListingIsAnEmptyArray) {
    std::ostringstream stream;
    writeListing({stream, Format::Json}, {}, {});
    EXPECT_EQ(json::parse(stream.str()), json::parse(R"({"runs": [], "comparisons": []})"));
}

TEST(Csv, HasARowForEachCase) {
    const std::string text = written(exampleComparison(), Format::Csv);
    EXPECT_THAT(text,
                StartsWith("case,backend,threads,verdict,ratio,low,high,confidence,rounds,"
                           "before_us,after_us,before_backend,before_label,after_label,reason\n"
                           "\"MUL_MAT(type_a=q4_K,type_b=f32,m=1,n=1,k=14336)\",cpu,2,slower,"
                           "1.25,1.23,1.27,0.99,2,1000,1250,cpu,old,new,\n"));
    EXPECT_THAT(text,
                testing::EndsWith("ADD(type=f16),cpu,2,unmatched,,,,,,,,,old,new,only before\n"));
    EXPECT_THAT(written(exampleProfile(), Format::Csv),
                HasSubstr("\n8,,1,,quantise,q.c:1-9,Single,loop,,,,,true,"));
}

TEST(Csv, NoFieldIsAFormula) {
    opscope::Run run = exampleRun();
    for (const auto& [label, field] : {std::pair("=1+1", "'=1+1"),
                                       {"-O3", "'-O3"},
                                       {"\t@x", "' @x"},
                                       {"'a", "''a"},
                                       {"a;=1\n\"b\"", R"("a;=1 ""b""")"}}) {
        run.label = label;
        EXPECT_THAT(written(run, Format::Csv),
                    HasSubstr(std::string("\n7,") + field + ",\"MUL_MAT("));
    }
}

TEST(Junit, SlowerFailsAndWhatIsUnknownIsSkipped) {
    Comparison comparison = exampleComparison();
    comparison.after.results[0].key.caseText = awkward;
    tinyxml2::XMLDocument xml;
    ASSERT_EQ(xml.Parse(written(comparison, Format::Junit).c_str()), tinyxml2::XML_SUCCESS);
    const auto* suite = xml.RootElement()->FirstChildElement("testsuite");
    EXPECT_EQ(suite->IntAttribute("tests"), 7);
    EXPECT_EQ(suite->IntAttribute("failures"), 1);
    EXPECT_EQ(suite->IntAttribute("errors"), 1);
    EXPECT_EQ(suite->IntAttribute("skipped"), 2);
    const auto* first = suite->FirstChildElement("testcase");
    EXPECT_THAT(first->Attribute("name"), StartsWith("=1+1 </script>"));
    EXPECT_STREQ(first->FirstChildElement("failure")->Attribute("message"),
                 "slower: +25.0%, +23.0% to +27.0%");
    EXPECT_THAT(written(exampleRun(), Format::Junit),
                HasSubstr(R"(<error message="crashed: signal 11">)"));
}

TEST(Formats, AnUnknownOneIsRefused) {
    EXPECT_EQ(parseFormat("md"), Format::Markdown);
    EXPECT_THROW(parseFormat("xlsx"), InputError);
}

} // namespace
} // namespace opscope::test
