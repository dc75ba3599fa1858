#include "db/store/store.h"
#include "examples.h"
#include "tests/support/program.h"

#include <algorithm>
#include <gmock/gmock.h>

namespace opscope::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ReportCommand : public testing::Test {
protected:
    ReportCommand() {
        Store store(m_folder / "opscope.db", Store::Access::Write);
        std::vector runs{exampleRun(), exampleProfile()};
        Comparison comparison = exampleComparison();
        runs[0].id = runs[1].id = comparison.id = comparison.before.id = comparison.after.id = 0;
        store.add(runs);
        store.add(comparison);
    }

    Finished report(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(), "report");
        return runOpscope(m_folder, arguments);
    }

    TempDir m_folder;
};

TEST_F(ReportCommand, WritesTheLatestOrWhatIsNamed) {
    EXPECT_THAT(report({"--format", "md"}).out, StartsWith("### old → new"));
    EXPECT_THAT(report({"tuned", "--format", "md"}).out, StartsWith("### Run 1: tuned"));
    EXPECT_THAT(report({"--run", "2"}).out, HasSubstr("is serial"));
}

TEST_F(ReportCommand, TheEndingChoosesTheFormat) {
    for (const auto& [file, start] : {std::pair("a.HTML", "<!DOCTYPE html>"),
                                      {"a.xml", "<?xml"},
                                      {"a.csv", "case,"},
                                      {"a.json", "{\"id\":1,"}}) {
        const Finished finished = report({"--out", file});
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_EQ(finished.out, "");
        EXPECT_THAT(readFile(m_folder / file), StartsWith(start));
    }
}

TEST_F(ReportCommand, RefusesInOneLineAndLosesNothing) {
    const std::string database = readFile(m_folder / "opscope.db");
    m_folder.write("kept.md", "kept");
    const std::vector<std::pair<std::vector<std::string>, std::string>> refusals{
        {{"--out", "./opscope.db", "--format", "md"}, "is the database"},
        {{"--out", "a.xlsx"}, "names no format"},
        {{"--format", "pdf"}, "need --out"},
        {{"--out", "kept.md", "--chart", "ratios"}, "--chart needs"},
        {{"--out", "kept.md", "--comparison", "9"}, "9"},
        {{"--out", "absent/a.md"}, "No such file"}};
    for (const auto& [arguments, message] : refusals) {
        const Finished finished = report(arguments);
        EXPECT_EQ(finished.status, 2) << message;
        EXPECT_THAT(finished.err, HasSubstr(message));
        EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << finished.err;
    }
    EXPECT_EQ(readFile(m_folder / "kept.md"), "kept");
    EXPECT_EQ(readFile(m_folder / "opscope.db"), database);
    EXPECT_THAT(runOpscope(m_folder, {"run", "--format", "pdf"}).err, HasSubstr("opscope report"));
}

TEST_F(ReportCommand, DrawsWhereTheWindowIsBuiltAndOtherwiseSaysWhyNot) {
    const Finished finished = report({"tuned", "--out", "a.svg", "--chart", "rates"});
    if (std::filesystem::exists(binaryDir() / "bin/opscope-gui")) {
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_THAT(readFile(m_folder / "a.svg"), HasSubstr("<svg"));
    } else {
        EXPECT_EQ(finished.status, 3);
        EXPECT_THAT(finished.err, HasSubstr("Qt 6"));
    }
}

} // namespace
} // namespace opscope::test
