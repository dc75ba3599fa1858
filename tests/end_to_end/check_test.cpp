#include "session.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace opscope::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Check : public Session {
protected:
    /// Checks the planted plugin, with this fault in ADD.
    Finished checkWith(const std::string& fault) const {
        return Program(Words{"env", "PLANTED_OP=ADD", "PLANTED_FAULT=" + fault} +
                           opscopeCommand(Words{"check", planted(), "--label", fault} + twoCases),
                       m_folder.path())
            .wait();
    }
};

TEST_F(Check, CatchesAWrongKernelAndAnOverrun) {
    EXPECT_EQ(checkWith("none").status, 0);
    EXPECT_EQ(checkWith("overrun").status, 1);
    EXPECT_THAT(store().run(2).results.at(0).reason, HasSubstr("outside its output"));
    EXPECT_EQ(checkWith("wrong").status, 1);
    const auto results = store().run(3).results;
    EXPECT_EQ(results.at(0).status, Status::Wrong);
    EXPECT_NEAR(results.at(0).nmse.value(), 0.01, 1e-4);
    EXPECT_EQ(results.at(1).status, Status::Ok);
    EXPECT_FALSE(results.at(1).timeUs);
}

TEST_F(Check, CatchesACopyThatWritesNothing) {
    const auto check = opscopeCommand(
        Words{"check", planted(), "--case", "CPY(type_src=q4_0,type_dst=q4_0,ne=[256,2,2,2])"});
    EXPECT_EQ(Program(check, m_folder.path()).wait().status, 0);
    EXPECT_EQ(Program(Words{"env", "PLANTED_FAULT=idle"} + check, m_folder.path()).wait().status,
              1);
    EXPECT_EQ(opscope({"check", "--case", "RMS_NORM_MUL(type=f16)"}).status, 0);
}

TEST_F(Check, ALogsCasesThatCannotRunAreListed) {
    m_folder.write("log.txt", addCase + ": OK\nNEWOP(n=1): OK\nDIV(type=f32): 9 runs - x us/run\n");
    const auto done = opscope({"check", "--suite", "log.txt", "--all"});
    EXPECT_THAT(done.out, HasSubstr("NEWOP(n=1)"));
    EXPECT_THAT(done.err, HasSubstr("Line 3 was not read"));
}

TEST_F(Check, TheMatrixLeadsWithWhatWasLost) {
    ASSERT_EQ(checkWith("none").status, 0);
    ASSERT_EQ(checkWith("unsupported").status, 0);
    const auto report =
        nlohmann::json::parse(opscope({"report", "--support", "1", "2", "--format", "json"}).out);
    ASSERT_EQ(report["changes"].size(), 1U);
    EXPECT_EQ(report["changes"][0]["case"], addCase);
    EXPECT_EQ(report["changes"][0]["change"], "lost support");
    EXPECT_EQ(report["support"][0]["support"], "full");
    EXPECT_EQ(report["support"][1]["support"], "none");
    expectRefusal({"report", "--support", "--out", "a.pdf"}, 2, "use html");
}

TEST_F(Check, ThePeersLayoutReadsBackAndServesAsASuite) {
    ASSERT_EQ(checkWith("unsupported").status, 0);
    ASSERT_EQ(opscope({"report", "--support", "--out", "ops.csv"}).status, 0);
    EXPECT_THAT(readFile(m_folder / "ops.csv"), StartsWith(R"("backend_name","op_name",)"));
    ASSERT_EQ(opscope({"import", "ops.csv"}).status, 0);
    EXPECT_EQ(store().run(2).results.at(0).status, Status::Unsupported);
    ASSERT_EQ(opscope({"check", "--suite", "ops.csv"}).status, 0);
    const auto results = store().run(3).results;
    ASSERT_EQ(results.size(), 2U);
    EXPECT_EQ(results[0].key.caseText, addCase);
    EXPECT_EQ(results[0].status, Status::Ok);
}

TEST_F(Check, CompareSaysWhenACaseIsLessAccurate) {
    compare(Words{planted(), planted(), "--after-env", "PLANTED_FAULT=imprecise", "--after-env",
                  "PLANTED_OP=ADD", "--tolerance", "90", "--time-limit", "2s"} +
            twoCases);
    EXPECT_THAT(m_last.out, HasSubstr("1 case is less accurate"));
}

TEST_F(Check, ABuildIsNeverItsOwnReference) {
    if (!llamaBuild(5649) || !llamaBuild(9222)) {
        GTEST_SKIP() << "./dev test fetches these builds where micromamba is installed";
    }
    const Words check{"check", *llamaBuild(9222), "--case", "ARGMAX()", "--case", "POOL_2D()"};
    ASSERT_EQ(opscope(check).status, 0);
    EXPECT_FALSE(store().run(1).results.at(1).nmse);
    ASSERT_EQ(opscope(check + Words{"--reference", *llamaBuild(5649)}).status, 0);
    EXPECT_LT(store().run(2).results.at(1).nmse.value(), 1e-7);
}

TEST_F(Check, TheCatalogueRunsOnARealBuild) {
    if (!llamaBuild(9222)) {
        GTEST_SKIP() << "./dev test fetches these builds where micromamba is installed";
    }
    opscope({"check", *llamaBuild(9222), "--threads", "1"});
    const auto results = store().run(1).results;
    for (const auto& result : results) {
        // This build claims these cases, and then asserts that rows are contiguous.
        const bool isKnownDefect = result.key.caseText.ends_with("noncontig_rows=1)");
        EXPECT_TRUE(result.status == Status::Ok || result.status == Status::Unsupported ||
                    (isKnownDefect && result.status == Status::Crashed))
            << result.key.caseText << ": " << result.reason;
    }
    EXPECT_GT(std::ranges::count(results, Status::Ok, &Result::status), results.size() * 8 / 10);
}

} // namespace
} // namespace opscope::test
