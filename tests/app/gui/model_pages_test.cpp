#include "app/gui/widgets/text_view.h"
#include "db/analysis/model_calls.h"
#include "db/analysis/paired.h"
#include "db/store/store.h"
#include "driver.h"
#include "tests/support/paths.h"

#include <gtest/gtest.h>

namespace opscope::test {
namespace {

std::string cellOf(const TableView& table, int row, const QString& title) {
    return table.model()->index(row, columnOf(table, title)).data().toString().toStdString();
}

/// A model of two products at one commit. The one with the weight q8_0 takes `factor` times as
/// long.
opscope::Run modelRun(int commit, const std::string& host, double factor) {
    opscope::Run run{{.label = "c" + std::to_string(commit), .origin = "measured"}};
    run.results = {matmul("q4_0", 1, 1, 10), matmul("q8_0", 1, 1, 30 * factor)};
    run.build.facts = {{"commit", run.label}, {"build number", std::to_string(commit)}};
    run.machine = {{"host", host}};
    const Workload workload{
        "toy",
        {0, 1},
        {{GenerationPhase, "attn_q", 10, parseCase(run.results[0].key.caseText)},
         {GenerationPhase, "ffn_up", 10, parseCase(run.results[1].key.caseText)}}};
    const CallMarker marker(workload);
    marker.mark(run);
    for (size_t i = 0; i < run.results.size(); ++i) {
        run.results[i].key.caseText = workload.calls[i].opCase.text();
        marker.mark(run.results[i]);
    }
    return run;
}

/// Twelve commits on the host `one`, of which the seventh is slower, and its comparison on `two`
/// too.
class ModelPages : public testing::Test {
protected:
    void SetUp() override {
        Store store(folder / "results.db", Store::Access::Write);
        for (int commit = 1; commit <= 12; ++commit) {
            auto run = modelRun(commit, "one", commit < 7 ? 1 : 1.2);
            store.add({&run, 1});
        }
        for (const auto& [host, factor] : {std::pair("two", 1.0), std::pair("one", 1.2)}) {
            Comparison comparison{
                {.paired = true}, modelRun(6, host, 1), modelRun(7, host, factor)};
            judgeComparison(comparison, {});
            store.add(comparison);
        }
        window.show();
        window.workspace().open(folder / "results.db");
        settle();
    }

    TempDir folder;
    Offscreen offscreen{folder.path()};
    MainWindow window{folder / "results.db"};
};

TEST_F(ModelPages, TheModelPageShowsWhereTheTimeGoes) {
    trigger(window, "Model");
    EXPECT_TRUE(allVisible<TextView>(window).at(0)->toPlainText().contains("-13.0%"));
    const TableView& parts = *allVisible<TableView>(window).at(0);
    EXPECT_EQ(cellOf(parts, 0, "Role"), "ffn_up");
    EXPECT_EQ(cellOf(parts, 0, "Cost"), "+15.00%");
    EXPECT_EQ(allVisible<ChartView>(window).at(0)->chart().series.size(), 2U);
    filterBy(window, "q4_0");
    EXPECT_EQ(parts.model()->rowCount(), 1);
    EXPECT_EQ(cellOf(parts, 0, "Role"), "attn_q");
}

TEST_F(ModelPages, AStepOfTheHistoryOpensAsAComparison) {
    window.workspace().choose({Choice::Kind::Run, 1});
    trigger(window, "History");
    TableView& steps = *allVisible<TableView>(window).at(0);
    ASSERT_EQ(steps.model()->rowCount(), 1);
    EXPECT_EQ(cellOf(steps, 0, "First new"), "c7");
    EXPECT_EQ(allVisible<ChartView>(window).at(0)->chart().series.at(0).points.size(), 12U);
    steps.activated(steps.model()->index(0, 0));
    settle();
    EXPECT_FALSE(steps.isVisible());
    EXPECT_EQ(window.workspace().subject().choice, (Choice{Choice::Kind::Comparison, 2}));
    EXPECT_NE(window.workspace().selection().result->caseText.find("q8_0"), std::string::npos);
}

TEST_F(ModelPages, MachinesStandSideBySide) {
    trigger(window, "Machines");
    const TableView& cases = *allVisible<TableView>(window).at(1);
    EXPECT_EQ(cellOf(cases, 0, "1: two cpu"), "0.0% same");
    EXPECT_EQ(cellOf(cases, 0, "2: one cpu"), "+20.0% slower");
    window.workspace().choose({Choice::Kind::Run, 1});
    settle();
    EXPECT_TRUE(allVisible<TableView>(window).empty());
}

} // namespace
} // namespace opscope::test
