// The formats that people read.

#include "app/report/charts.h"
#include "app/report/documents.h"
#include "app/report/text.h"
#include "examples.h"

#include <algorithm>
#include <cmath>
#include <gmock/gmock.h>
#include <set>
#include <sstream>

namespace opscope::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

void expectInOrder(const std::string& text, const std::vector<std::string>& parts) {
    size_t at = 0;
    for (const std::string& part : parts) {
        at = text.find(part, at);
        ASSERT_NE(at, std::string::npos) << part << " is missing or out of order in\n" << text;
    }
}

size_t occurrences(const std::string& text, const std::string& part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
        ++count;
    }
    return count;
}

Comparison awkwardComparison() {
    Comparison comparison = exampleComparison();
    comparison.after.label = comparison.after.build.facts["compiler"] = awkward;
    comparison.after.results[0].key.caseText = comparison.cases[3].reason = awkward;
    comparison.after.notes = {awkward};
    return comparison;
}

TEST(Text, NumbersHaveThreeDigitsAndUnknownIsEmpty) {
    EXPECT_EQ(timeText(0.4213), "421 ns");
    EXPECT_EQ(timeText(999.6), "1.00 ms");
    EXPECT_EQ(timeText(42e6), "42.0 s");
    EXPECT_EQ(numberText(9.996), "10.0");
    EXPECT_EQ(changeText(0.9999), "0.0%");
    EXPECT_EQ(changeText(0.958), "-4.2%");
    EXPECT_EQ(changeText(14.04), "×14.0");
    EXPECT_EQ(verdictText(Verdict::Same, 0.07), "within ±7%");
    EXPECT_EQ(countText(1234567, "row"), "1,234,567 rows");
    EXPECT_EQ(timeText({}) + changeText(NAN) + numberText(INFINITY) + intervalText({}), "");
}

TEST(Text, WidthsAreInTerminalColumns) {
    EXPECT_EQ(widthOf("µs 測定"), 7);
    EXPECT_EQ(elided("測定測定", 6), "測定…");
    EXPECT_EQ(printable("a\tb\x07\xe2\x80\xa8\xc3"), "a b� �");
}

TEST(Terminal, LeadsWithWhatChangedAndFitsTheWidth) {
    const std::string text = written(exampleComparison(), Format::Table);
    expectInOrder(text,
                  {"old → new", "1 slower", "What differs", "clang", "Failed", "wrong result",
                   "Slower", "99% interval", "+25.0%  +23.0% to +27.0%  1.00 ms  1.25 ms  MUL_MAT(",
                   "Faster", "Geometric means", "Undecided", "9 more rounds", "Within ±3% (2)",
                   "Not compared", "only before"});
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        EXPECT_LE(widthOf(line), 100) << line;
    }
}

TEST(Terminal, CountsManyUnchangedCasesUnlessAskedForAll) {
    const Comparison comparison = exampleComparison(300);
    EXPECT_THAT(written(comparison, Format::Table),
                AllOf(HasSubstr("300 rows: --all lists them"), Not(HasSubstr("m=304,"))));
    EXPECT_THAT(written(comparison, Format::Table, true), HasSubstr("m=304,"));
}

TEST(Terminal, ShowsRatesErrorsSpeedupAndReasons) {
    const std::string text = written(exampleRun(), Format::Table);
    EXPECT_THAT(text, ContainsRegex("2 +625 µs +3.20 +1.60 +1.60× +2.5e-07"));
    expectInOrder(text, {"Run 7: tuned", "crashed", "signal 11", "no reference", "no such type"});
    EXPECT_THAT(written(exampleProfile(), Format::Table), HasSubstr("(loop 1) is serial"));
}

TEST(Terminal, KeepsACasesThreadCountsTogether) {
    opscope::Run run = exampleRun();
    std::swap(run.results[1], run.results[2]);
    expectInOrder(written(run, Format::Table), {"Results", "1.00 ms", "625 µs", "100 µs"});
}

TEST(Terminal, OnlyOurOwnColoursReachIt) {
    const std::string text = written(awkwardComparison(), Format::Table);
    EXPECT_THAT(text, HasSubstr("a|b *c*"));
    EXPECT_EQ(text.find_first_of("\x1b\x9b\xff"), std::string::npos);

    std::ostringstream coloured;
    writeComparison({coloured, Format::Table, true}, exampleComparison());
    EXPECT_THAT(coloured.str(), HasSubstr("\x1b[31m+25.0%\x1b[0m"));
}

TEST(Markdown, PutsTheSummaryFirstAndFoldsTheRest) {
    expectInOrder(written(exampleComparison(), Format::Markdown),
                  {"### old → new", "1 slower",
                   "| `MUL_MAT(type_a=q4_K,type_b=f32,m=1,n=1,k=14336)` | **+25.0%** |",
                   "<details><summary>Within ±3% (2)</summary>\n\n| Case", "</details>"});
}

TEST(Markdown, FitsACommentAndKeepsTheChanges) {
    Comparison comparison = exampleComparison(4000);
    comparison.after.label = std::string(100'000, '*');
    for (size_t i = 4; i < 200; ++i) {
        comparison.cases[i].verdict = Verdict::Slower;
    }
    const std::string text = written(comparison, Format::Markdown);
    EXPECT_LE(text.size(), 65'536);
    EXPECT_THAT(text,
                AllOf(HasSubstr("m=200,"), HasSubstr("did not fit"), HasSubstr("only before")));
    EXPECT_EQ(occurrences(text, "<details>"), occurrences(text, "</details>"));
    EXPECT_THAT(written(comparison, Format::Markdown, true), HasSubstr("m=4004,"));
}

TEST(Markdown, FitsACommentHoweverManyRunsThereAre) {
    std::ostringstream stream;
    writeRuns({stream, Format::Markdown}, std::vector(100, exampleRun()));
    EXPECT_LE(stream.str().size(), 65'536);
    EXPECT_THAT(stream.str(), HasSubstr("more sections did not fit"));
}

TEST(Markdown, TextStaysText) {
    EXPECT_THAT(
        written(awkwardComparison(), Format::Markdown),
        AllOf(HasSubstr(R"(&lt;img src=x> a\|b \*c\* \`d\` \[e\](f) @&#8203;name "g" &amp;)"),
              Not(HasSubstr("<img")), Not(HasSubstr("a|b")), Not(HasSubstr("\x1b"))));
}

TEST(Html, IsOneFileInWhichTextStaysText) {
    const std::string page = written(awkwardComparison(), Format::Html);
    EXPECT_THAT(page, AllOf(HasSubstr("Chart.js v"), HasSubstr("<canvas"),
                            HasSubstr("&lt;img src=x&gt;"), HasSubstr("data-value=\"1.25\"")));
    EXPECT_THAT(
        page, Not(testing::AnyOf(HasSubstr("<img"), HasSubstr("<link"), HasSubstr("<script src"))));
    EXPECT_EQ(occurrences(page, "</script>"), 2);
}

void expectDrawable(const Chart& chart) {
    SCOPED_TRACE(chart.name);
    for (const auto& [axis, coordinate] : {std::pair(&chart.x, &Point::x), {&chart.y, &Point::y}}) {
        EXPECT_LT(axis->min, axis->max);
        EXPECT_TRUE(!axis->logarithmic || axis->min > 0);
        std::set<std::string> labels;
        for (const Tick& tick : axis->ticks) {
            EXPECT_TRUE(tick.value >= axis->min && tick.value <= axis->max) << tick.label;
            EXPECT_TRUE(labels.insert(tick.label).second) << tick.label;
        }
        EXPECT_GE(labels.size(), 2);
        for (const Series& series : chart.series) {
            for (const Point& point : series.points) {
                EXPECT_TRUE(point.*coordinate >= axis->min && point.*coordinate <= axis->max);
            }
        }
    }
}

TEST(Charts, HaveTheirOwnNamesAndAxesThatHoldTheirPoints) {
    for (const Document& document :
         {comparisonDocument(exampleComparison()),
          runsDocument(std::vector{exampleRun(), exampleRun(), exampleProfile()})}) {
        std::set<std::string> names;
        for (const Chart* chart : chartsOf(document)) {
            expectDrawable(*chart);
            EXPECT_TRUE(names.insert(chart->name).second) << chart->name;
        }
        EXPECT_GE(names.size(), 5);
    }
}

TEST(Charts, TheHistogramStacksEveryRatioAtAnyScale) {
    for (const double ratio : {1e-9, 0.3, 1.0, 1.9, 14.0, 1e12}) {
        Comparison comparison = exampleComparison(10);
        comparison.cases[0].ratio = comparison.cases[1].ratio = ratio;
        const Chart chart = ratioHistogram(comparison);
        expectDrawable(chart);
        double cases = 0;
        for (const Series& series : chart.series) {
            for (const Point& point : series.points) {
                cases += point.y - point.base;
            }
        }
        EXPECT_EQ(cases, 13);
    }
}

TEST(Charts, ManySamplesAreThinnedButKeepTheirExtremes) {
    Result result{.rounds = {{1, std::vector(20'000, 5.0)}}};
    result.rounds[0].timesUs[12'345] = 900;
    result.rounds[0].timesUs[7] = 0;
    const Chart chart = samplesChart(nullptr, &result);
    expectDrawable(chart);
    EXPECT_LE(chart.series.at(0).points.size(), 2000);
    EXPECT_EQ(std::ranges::max(chart.series.at(0).points, {}, &Point::y).y, 900);
    EXPECT_TRUE(samplesChart(nullptr, nullptr).series.empty());
}

} // namespace
} // namespace opscope::test
