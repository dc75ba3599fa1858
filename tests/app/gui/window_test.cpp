#include "app/gui/pages/page.h"
#include "db/analysis/unpaired.h"
#include "db/store/store.h"
#include "tests/support/program.h"
#include "window_fixture.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QHeaderView>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QScrollBar>
#include <QSemaphore>
#include <QXmlStreamReader>
#include <gtest/gtest.h>

namespace opscope::test {
namespace {

Texts seriesOf(const ChartView& view) {
    Texts names;
    for (const Series& series : view.chart().series) {
        names.push_back(series.name);
    }
    return names;
}

/// Two types, three sizes and two thread counts, where two threads are 1.6 times as fast.
/// `factor` applies to q4_0 with n=32.
opscope::Run sweep(const std::string& label, double factor) {
    opscope::Run run;
    run.label = label;
    run.origin = "measured";
    run.build = {label + "-hash", label, {{"compiler", factor > 1 ? "clang 19" : "gcc 12"}}};
    for (const std::string type : {"q4_0", "q8_0"}) {
        for (const int n : {1, 8, 32}) {
            const double time = (16.0 + 8 * n) * (type == "q4_0" && n == 32 ? factor : 1);
            run.results.push_back(matmul(type, n, 1, time));
            run.results.push_back(matmul(type, n, 2, time / 1.6));
        }
    }
    return run;
}

/// Runs 1 and 2, and their comparison, in which two cases are 25% slower.
void storeComparison(const std::filesystem::path& file, const std::string& afterLabel = "new") {
    Comparison comparison = compareRuns(sweep("old", 1), sweep(afterLabel, 1.25), 0.03);
    Store(file, Store::Access::Write).add(comparison);
}

std::string perfLog(double timeUs) {
    std::string log;
    for (const int n : {1, 2}) {
        log += "  MUL_MAT(type_a=q4_0,type_b=f32,m=4096,n=" + std::to_string(n) +
               ",k=14336,bs=[1,1],nr=[1,1],per=[0,1,2,3],k_v=0,o=1):  852 runs - " +
               QString::number(timeUs * n, 'f', 2).toStdString() +
               " us/run - 117.44 MFLOP/run -  98.10 GFLOPS\n";
    }
    return log;
}

TEST_F(Gui, AJobDeliversOnlyItsLatestWork) {
    Texts delivered;
    Job job([&](const std::string& message) { delivered.push_back("failed: " + message); });
    const auto deliver = [&](const char* text) {
        return [&, text] { delivered.emplace_back(text); };
    };
    QSemaphore second;
    job.start([&] {
        second.acquire();
        return deliver("first");
    });
    job.start([&] {
        second.release();
        return deliver("second");
    });
    Job().start([&] { return deliver("of a job that is gone"); });
    settle();
    job.start([]() -> Job::Delivery { throw std::runtime_error("no room"); });
    settle();
    EXPECT_EQ(delivered, (Texts{"second", "failed: no room"}));
}

TEST_F(Gui, TheModelSortsByValueWithUnknownsLast) {
    TableModel model;
    const QAbstractItemModelTester tester(&model,
                                          QAbstractItemModelTester::FailureReportingMode::Fatal);
    model.setContent(contentOf(
        {{{"Case"}, {"Time", Column::Kind::Number}, {"Note"}},
         {{{"n=32"}, {"2 ms", 2000}, {}}, {{"n=8"}, {}, {}}, {{"n=100"}, {"30 us", 30}, {}}}}));
    const auto sorted = [&](int column, Qt::SortOrder order) {
        model.sort(column, order);
        settle();
        return cellsOf(model, 0);
    };
    EXPECT_EQ(sorted(0, Qt::AscendingOrder), (Texts{"n=8", "n=32", "n=100"}));
    EXPECT_EQ(sorted(1, Qt::AscendingOrder), (Texts{"n=100", "n=32", "n=8"}));
    EXPECT_EQ(sorted(1, Qt::DescendingOrder), (Texts{"n=32", "n=100", "n=8"}));
    EXPECT_EQ(sorted(-1, Qt::AscendingOrder), (Texts{"n=32", "n=8", "n=100"}));
    EXPECT_TRUE(model.factsOf(1).used);
    EXPECT_FALSE(model.factsOf(2).used);

    model.sort(2, Qt::AscendingOrder);
    model.setContent(contentOf({{{"Only"}}, {{{"one"}}}}));
    settle();
    EXPECT_EQ(cellsOf(model, 0), Texts{"one"});
}

TEST_F(Gui, AChartPutsItsPointsWhereItsAxesSay) {
    const Chart chart{
        .x = {.logarithmic = true, .min = 1, .max = 100},
        .y = {.min = 0, .max = 8},
        .series = {{.kind = Series::Kind::Scatter, .points = {{10, 2, "the point"}}}}};
    ChartPainter drawing(chart, Theme::light());
    QImage image(400, 300, QImage::Format_RGB32);
    const auto paint = [&] {
        QPainter painter(&image);
        drawing.paint(painter, image.rect());
    };
    paint();
    const QRectF plot = drawing.plotArea();
    const QPointF point(plot.center().x(), plot.bottom() - plot.height() / 4);
    const QColor colour(colourOf(chart.series[0]).c_str());
    EXPECT_EQ(image.pixelColor(point.toPoint()), colour);
    ASSERT_NE(drawing.pointNear(point), nullptr);
    EXPECT_EQ(drawing.pointNear(point)->label, "the point");
    EXPECT_EQ(drawing.pointNear(plot.center()), nullptr);

    drawing.zoomTo({point - QPointF(20, 20), QSizeF(40, 40)});
    paint();
    EXPECT_EQ(image.pixelColor(drawing.plotArea().center().toPoint()), colour);
}

TEST_F(Window, OpensTheLatestComparisonWithTheWorstCaseSelected) {
    storeComparison(database, "older attempt");
    storeComparison(database);
    const std::string stored = readFile(database);
    open();
    const QAbstractItemModelTester tester(table().model(),
                                          QAbstractItemModelTester::FailureReportingMode::Fatal);
    EXPECT_HAS(text(), "2 slower, 10 within ±3%");
    EXPECT_HAS(text(), "■ new");
    EXPECT_HAS(text(), "clang 19");
    EXPECT_HAS(text(), "not interleaved");
    EXPECT_HAS(text(), "slower: +25");
    EXPECT_EQ(cellsOf(table(), "Verdict").front(), "slower");
    EXPECT_EQ(table().currentIndex().row(), 0);
    EXPECT_EQ(chart(0).chart().name, "ratios");
    EXPECT_EQ(seriesOf(chart(1)), (Texts{"before", "after"}));
    EXPECT_HAS(chart(1).chart().title, "type_a=q4_0,type_b=f32,m=64,n=32");
    EXPECT_EQ(readFile(database), stored);
}

TEST_F(Window, EveryPageFitsASmallScreenAndExplainsItsColumns) {
    storeComparison(database);
    open();
    for (const char* page : {"Results", "Scaling", "Support matrix", "Op explorer"}) {
        trigger(window, page);
        EXPECT_EQ(window.size(), QSize(1366, 700)) << page;
        ASSERT_FALSE(allVisible<TableView>(window).empty()) << page;
        for (const TableView* view : allVisible<TableView>(window)) {
            EXPECT_EQ(view->horizontalScrollBar()->maximum(), 0) << page;
            for (int column = 1; column < view->model()->columnCount(); ++column) {
                EXPECT_NE(view->model()->headerData(column, Qt::Horizontal, Qt::ToolTipRole), "")
                    << page;
            }
        }
    }
}

TEST_F(Window, SlowerCasesHaveABarRightOfTheCentreInBothThemes) {
    storeComparison(database);
    open();
    for (const char* theme : {"Dark", "Light"}) {
        trigger(window, theme);
        const QImage image = table().viewport()->grab().toImage();
        const QRect cell =
            table().visualRect(table().model()->index(0, columnOf(table(), "Faster · Slower")));
        const QColor right = image.pixelColor(cell.center() + QPoint(cell.width() / 4, -3));
        const QColor left = image.pixelColor(cell.center() + QPoint(-cell.width() / 4, -3));
        EXPECT_GT(right.red(), right.blue()) << theme;
        EXPECT_EQ(left, Theme::current().selection) << theme;
        EXPECT_EQ(left.lightness() < 128, theme == std::string("Dark"));
    }
}

TEST_F(Window, OneFilterAndOneSelectionServeEveryPage) {
    storeComparison(database);
    open();
    filterBy(window, "type:q8_0 n>1");
    EXPECT_HAS(text(), "4 of 12 cases");
    EXPECT_EQ(seriesOf(chart(0)), Texts{"within ±3%"});
    table().sortByColumn(columnOf(table(), "After"), Qt::DescendingOrder);
    settle();
    pickRow(0);
    const std::string picked = matmul("q8_0", 32, 1, 1).key.caseText;
    EXPECT_HAS(chart(1).chart().title, picked);

    trigger(window, "Scaling");
    ASSERT_EQ(table().model()->rowCount(), 2);
    EXPECT_EQ(cellsOf(table(), "Case").at(table().currentIndex().row()), picked);
    EXPECT_EQ(seriesOf(chart(0)), (Texts{"before", "after", "ideal"}));
    EXPECT_DOUBLE_EQ(chart(0).chart().series[1].points.back().y, 1.6);

    pickRow(1 - table().currentIndex().row());
    trigger(window, "Results");
    EXPECT_HAS(cellsOf(table(), "Case").at(table().currentIndex().row()), "n=8,");
}

TEST_F(Window, ABadFilterIsExplainedAndChangesNothing) {
    storeComparison(database);
    open();
    filterBy(window, "slower");
    filterBy(window, "n>many");
    EXPECT_HAS(text(), "'n>many' needs a number");
    EXPECT_EQ(table().model()->rowCount(), 2);
    filterBy(window, "no_such_op");
    for (const char* page : {"Scaling", "Loops", "Support matrix", "Op explorer", "Results"}) {
        trigger(window, page);
    }
    EXPECT_HAS(text(), "0 of 12 cases");
}

TEST_F(Window, ShowsOneRunOrAnyTwo) {
    storeComparison(database);
    open();
    choose("to show", "Run 2");
    EXPECT_HAS(text(), "12 results");
    EXPECT_EQ(seriesOf(chart(1)), Texts{"samples"});
    choose("compare it with", "→ Run 1");
    EXPECT_HAS(text(), "2 faster");
    allVisible<QPushButton>(window).at(0)->click();
    settle();
    EXPECT_HAS(text(), "2 slower");
}

TEST_F(Window, AFileThatWillNotOpenLeavesTheViewAndTheFileAlone) {
    storeComparison(database);
    open();
    const auto letter = folder.write("letter.db", std::string(2000, 'x'));
    for (const auto& file : {letter, folder / "missing.db"}) {
        window.workspace().open(file);
        settle();
        EXPECT_HAS(text(), "Error: ");
        EXPECT_HAS(text(), file.filename().string());
        EXPECT_EQ(table().model()->rowCount(), 12);
    }
    EXPECT_EQ(readFile(letter), std::string(2000, 'x'));
    EXPECT_FALSE(exists(folder / "missing.db"));
}

TEST_F(Window, TextFromADatabaseStaysText) {
    opscope::Run run = sweep("<b>bold</b>", 1);
    run.notes = {"<img src=x> & <i>more</i>"};
    Store(database, Store::Access::Write).add({&run, 1});
    open();
    EXPECT_HAS(text(), run.notes[0]);
    for (const QLabel* label : allVisible<QLabel>(window)) {
        EXPECT_TRUE(!label->text().contains("<b>bold") || label->textFormat() == Qt::PlainText);
    }
}

TEST_F(Window, CopiesTheRowsThatAreShown) {
    storeComparison(database);
    open();
    filterBy(window, "slower threads=1");
    trigger(window, "Copy table as Markdown");
    const QString markdown = QApplication::clipboard()->text().trimmed();
    EXPECT_EQ(markdown.count('\n'), 2) << markdown.toStdString();
    EXPECT_HAS(markdown.toStdString(), "+25");
    trigger(window, "Copy table as CSV");
    const QStringList lines = QApplication::clipboard()->text().trimmed().split('\n');
    ASSERT_EQ(lines.size(), 2);
    EXPECT_HAS(lines[1].toStdString(), ",272,340");
}

TEST_F(Window, ExportsReportsOrSaysWhyNot) {
    storeComparison(database);
    open();
    const auto exported = [&](const char* name, std::optional<Format> format) {
        window.exportReport((folder / name).c_str(), format);
        settle();
        return folder / name;
    };
    EXPECT_HAS(readFile(exported("report.md", Format::Markdown)), "2 slower");
    EXPECT_TRUE(readFile(exported("report.pdf", {})).starts_with("%PDF"));
    exported("no/such/folder.pdf", {});
    EXPECT_HAS(text(), "Error: cannot write");
}

TEST_F(Window, APasteWithBothSidesOpensAsAComparisonAndIsStoredOnce) {
    EXPECT_HAS(text(), "Drop result files here");
    const std::string both = "Before:\n" + perfLog(1000) + "\nAfter:\n" + perfLog(1500);
    paste(both);
    EXPECT_EQ(cellsOf(table(), "Change"), (Texts{"+50.0%", "+50.0%"}));
    paste(both);
    EXPECT_EQ(window.workspace().subject().runs.size(), 2);
    EXPECT_EQ(window.workspace().subject().comparisons.size(), 1);
}

TEST_F(Window, ASecondPasteIsComparedWithTheFirst) {
    paste(perfLog(1000));
    EXPECT_HAS(text(), "2 results");
    paste(perfLog(800));
    EXPECT_EQ(cellsOf(table(), "Change"), (Texts{"-20.0%", "-20.0%"}));
}

TEST_F(Window, TwoDroppedFilesOpenAsAComparisonInTheOrderOfTheirNames) {
    drop({folder.write("after.txt", perfLog(1500)), folder.write("before.txt", perfLog(1000))});
    EXPECT_EQ(cellsOf(table(), "Change"), (Texts{"+50.0%", "+50.0%"}));
}

TEST_F(Window, ADroppedDatabaseIsOpened) {
    storeComparison(folder / "theirs.db");
    drop({folder / "theirs.db"});
    EXPECT_HAS(text(), "2 slower");
    EXPECT_FALSE(exists(database));
}

TEST_F(Window, InputWithoutResultsStoresNothing) {
    paste("Looks good to me.");
    EXPECT_HAS(text(), "Error: ");
    drop({folder.write("good.txt", perfLog(1000)), folder.write("notes.txt", "nothing here")});
    EXPECT_HAS(text(), "notes.txt");
    EXPECT_FALSE(exists(database));
}

TEST_F(Window, AProfileOpensOnItsLoops) {
    opscope::Run profile;
    profile.origin = "maqao";
    const auto at = [](int threads, int active, double seconds) {
        return LoopAtThreads{.threads = threads,
                             .activeThreads = active,
                             .coverage = 20,
                             .maxThreadSeconds = seconds};
    };
    profile.loops = {{.name = "1",
                      .function = "gemm",
                      .level = "Innermost",
                      .byThreads = {at(2, 2, 8), at(8, 8, 2)}},
                     {.name = "2",
                      .function = "pack",
                      .level = "Single",
                      .byThreads = {at(2, 1, 3), at(8, 1, 3)}}};
    Store(database, Store::Access::Write).add({&profile, 1});
    open();
    EXPECT_HAS(text(), "serial");
    EXPECT_EQ(cellsOf(table(), "Efficiency"), (Texts{"0.25", "1.00"}));
    choose("thread count", "2 threads");
    EXPECT_EQ(cellsOf(table(), "Slowest"), (Texts{"3.00 s", "8.00 s"}));

    const int level = columnOf(table(), "Level");
    EXPECT_TRUE(table().isColumnHidden(level));
    QMenu columns;
    table().fillColumnMenu(columns);
    columns.actions().at(level)->trigger();
    filterBy(window, "gemm");
    EXPECT_FALSE(table().isColumnHidden(level));
    EXPECT_EQ(cellsOf(table(), "Level"), Texts{"Innermost"});

    trigger(window, "Scaling");
    ASSERT_EQ(chart(0).chart().series.size(), 2);
    EXPECT_DOUBLE_EQ(chart(0).chart().series[0].points.back().y, 4);
}

TEST_F(Window, TheSupportMatrixLeadsWithWhatWasLost) {
    opscope::Run after = sweep("new", 1);
    after.results[0] = {.key = after.results[0].key, .status = Status::Unsupported};
    after.results.push_back({.key = {"ADD(type=f32,ne=[8,1,1,1],nr=[1,1,1,1])", "cpu"}});
    Comparison comparison = compareRuns(sweep("old", 1), after, 0.03);
    Store(database, Store::Access::Write).add(comparison);
    open();
    trigger(window, "Support matrix");
    EXPECT_EQ(cellsOf(table(0), "Change"), Texts{"lost support"});
    EXPECT_EQ(cellsOf(table(1), "cpu (after)"), (Texts{"full 1/1", "partial 5/6"}));
    EXPECT_EQ(table(2).model()->rowCount(), 6);
    table(1).setCurrentIndex(table(1).model()->index(0, 0));
    settle();
    EXPECT_HAS(text(), "1 case of ADD");
}

TEST_F(Window, TheExplorerFollowsItsChoosers) {
    storeComparison(database);
    open();
    trigger(window, "Op explorer");
    EXPECT_HAS(chart(0).chart().title, "GFLOPS against n, at type_a=q4_0");
    EXPECT_EQ(seriesOf(chart(0)), (Texts{"before", "after"}));
    choose("series apart", "type_a");
    choose("What to draw", "Time");
    choose("everything else", "threads=1, build=after");
    EXPECT_EQ(seriesOf(chart(0)), (Texts{"q4_0", "q8_0"}));
    EXPECT_DOUBLE_EQ(chart(0).chart().series[0].points.back().y, 340);
}

TEST_F(Window, EmptyPagesSayHowToFillThem) {
    opscope::Run run;
    run.results = {{.key = {"tg128"}, .status = Status::Crashed}};
    Store(database, Store::Access::Write).add({&run, 1});
    open();
    for (const auto& [page, advice] : {std::pair{"Scaling", "--threads"},
                                       {"Loops", "MAQAO"},
                                       {"Support matrix", "opscope check"},
                                       {"Op explorer", "opscope run"}}) {
        trigger(window, page);
        EXPECT_HAS(text(), advice);
    }
}

class GuiProgram : public testing::Test {
protected:
    GuiProgram() { storeComparison(folder / "opscope.db"); }

    Finished run(const Texts& command) const { return Program(command, folder.path()).wait(); }

    Finished gui(Texts arguments) const {
        arguments.insert(arguments.begin(),
                         {"/usr/bin/env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u",
                          "QT_QPA_PLATFORM", binaryDir() / "bin/opscope-gui"});
        return run(arguments);
    }

    TempDir folder;
};

TEST_F(GuiProgram, WritesAPdfWithoutADisplay) {
    const Finished done =
        gui({"--before", "2", "--after", "1", "--tolerance", "5", "--export", "out.pdf"});
    ASSERT_EQ(done.status, 0) << done.err;
    EXPECT_EQ(done.err, "");
    const std::string pages = run({"/usr/bin/env", "pdftotext", "-layout", "out.pdf", "-"}).out;
    EXPECT_HAS(pages, "2 faster, 10 within ±5%");
    EXPECT_HAS(pages, "Cases by change in time");
    EXPECT_HAS(pages, "MUL_MAT(type_a=q8_0,type_b=f32,m=64,n=32,k=256)");
}

TEST_F(GuiProgram, WritesAChartAsSvgOrPng) {
    ASSERT_EQ(gui({"--export", "out.svg", "--chart", "samples"}).status, 0);
    QXmlStreamReader svg(QByteArray::fromStdString(readFile(folder / "out.svg")));
    ASSERT_TRUE(svg.readNextStartElement());
    EXPECT_HAS(svg.readElementText(QXmlStreamReader::IncludeChildElements).toStdString(), "n=32");
    EXPECT_FALSE(svg.hasError());
    ASSERT_EQ(gui({"opscope.db", "--run", "1", "--export", "out.png"}).status, 0);
    EXPECT_EQ(QImage((folder / "out.png").c_str()).size(), QSize(1600, 900));
}

TEST_F(GuiProgram, RefusesBadUsageInOneLine) {
    const std::vector<std::pair<Texts, std::string>> refusals{
        {{}, "no display"},
        {{"--wrong"}, "wrong"},
        {{"a.db", "b.db"}, "one database"},
        {{"--before", "1", "--export", "out.pdf"}, "--after needs an id"},
        {{"--run", "9", "--export", "out.pdf"}, "9"},
        {{"--db", "missing.db", "--export", "out.pdf"}, "missing.db"},
        {{"--export", "out.gif"}, ".png"},
        {{"--export", "out.svg", "--chart", "pie"}, "choose from ratios"},
    };
    for (const auto& [arguments, cause] : refusals) {
        const Finished done = gui(arguments);
        EXPECT_EQ(done.status, 2) << cause;
        EXPECT_HAS(done.err, cause);
        EXPECT_EQ(std::ranges::count(done.err, '\n'), 1) << done.err;
    }
    EXPECT_FALSE(exists(folder / "out.pdf"));
}

} // namespace
} // namespace opscope::test
