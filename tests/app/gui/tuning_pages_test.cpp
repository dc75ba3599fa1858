#include "app/gui/widgets/variant_map.h"
#include "db/analysis/roofline.h"
#include "db/analysis/unpaired.h"
#include "db/store/store.h"
#include "driver.h"
#include "tests/support/paths.h"

#include <QTest>
#include <gtest/gtest.h>

namespace opscope::test {
namespace {

class TuningPages : public testing::Test {
protected:
    void open() {
        window.show();
        window.workspace().open(database);
        settle();
    }

    TempDir folder;
    std::filesystem::path database = folder / "results.db";
    Offscreen offscreen{folder.path()};
    MainWindow window{database};
};

std::string cellOf(const TableView& table, int row, const QString& title) {
    return table.model()->index(row, columnOf(table, title)).data().toString().toStdString();
}

TEST_F(TuningPages, TheVariantMapLeadsToACasesStandings) {
    opscope::Run run;
    for (const int n : {1, 8}) {
        for (const int tile : {16, 8}) {
            Result result = matmul("q4_0", n, 1, tile == 8 * n || (n == 8 && tile == 16) ? 10 : 15);
            result.facts = {{variant_fact::name, "tile=" + std::to_string(tile)},
                            {variant_fact::caseText, result.key.caseText}};
            if (tile == 16) {
                result.facts[variant_fact::isDefault] = "yes";
            }
            result.key.caseText.insert(result.key.caseText.size() - 1,
                                       ",variant=" + std::to_string(tile));
            run.results.push_back(result);
        }
    }
    Store(database, Store::Access::Write).add({&run, 1});
    open();
    trigger(window, "Variants");

    VariantMap& map = *allVisible<VariantMap>(window).at(0);
    EXPECT_EQ(map.grid().rows, (std::vector<std::string>{"n=1", "n=8"}));
    EXPECT_EQ(map.grid().columns, (std::vector<std::string>{"tile=8", "tile=16"}));
    EXPECT_TRUE(map.grid().cells[0].at(0).isBest);
    EXPECT_TRUE(map.grid().cells[0].at(1).isFramed);
    EXPECT_EQ(map.grid().cells[0].at(1).ratio, 1.5);
    const auto tables = allVisible<TableView>(window);
    EXPECT_EQ(cellOf(*tables.at(0), 0, "Default"), "+50.0%");
    EXPECT_EQ(cellOf(*tables.at(1), 0, "Variant"), "tile=8");

    QTest::mouseClick(map.viewport(), Qt::LeftButton, {}, map.rectOf(1, 0).center());
    settle();
    EXPECT_EQ(tables[0]->marked(), 1);
    EXPECT_EQ(cellOf(*tables[1], 0, "Variant"), "tile=16");
    EXPECT_EQ(tables[1]->marked(), 1);
    filterBy(window, "n=8");
    EXPECT_EQ(map.grid().rows.size(), 1);
    filterBy(window, "n=99");
    EXPECT_TRUE(map.grid().rows.empty());
}

TEST_F(TuningPages, TheRooflineDrawsArrowsLoopsAndWhatIsAboveIt) {
    std::array<opscope::Run, 2> runs;
    for (size_t side = 0; side < 2; ++side) {
        runs[side].observed[ceilingsFact({"cpu", 1})] =
            "16 KiB 100 GB/s, 60000 KiB 10 GB/s, f32 50 GFLOPS";
        runs[side].results = {matmul("f16", 1, 1, side == 0 ? 8 : 4), matmul("f16", 32, 1, 10)};
        for (Result& result : runs[side].results) {
            result.bytes = 32768;
        }
    }
    runs[1].loops = {{.name = "1",
                      .function = "dot",
                      .byThreads = {{.threads = 1,
                                     .coverage = 90,
                                     .seconds = 2,
                                     .maxThreadSeconds = 2,
                                     .flop = 2e10,
                                     .bytes = 4e10}}}};
    Comparison comparison = compareRuns(runs[0], runs[1], 0.03);
    Store(database, Store::Access::Write).add(comparison);
    open();
    trigger(window, "Roofline");

    std::map<std::string, std::vector<Point>> points;
    for (const Series& series : allVisible<ChartView>(window).at(0)->chart().series) {
        points[series.name] = series.points;
    }
    ASSERT_EQ(points["faster"].size(), 5);
    EXPECT_DOUBLE_EQ(points["faster"][1].y, 2 * points["faster"][0].y);
    EXPECT_EQ(points["above the ceiling"].size(), 1);
    ASSERT_EQ(points["loops"].size(), 1);
    EXPECT_DOUBLE_EQ(points["loops"][0].y, 10);
    EXPECT_DOUBLE_EQ(points["memory 10.0 GB/s"].at(1).x, 5);
    EXPECT_EQ(cellOf(*allVisible<TableView>(window).at(0), 1, "Of ceiling"), "209.7% above");
}

} // namespace
} // namespace opscope::test
