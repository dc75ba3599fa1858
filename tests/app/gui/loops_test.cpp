// The Loops and Scaling pages on measured profiles, whose binaries are nowhere to be found.

#include "app/gui/widgets/heat_map.h"
#include "db/store/store.h"
#include "tests/support/program.h"
#include "window_fixture.h"

#include <QPushButton>
#include <QTabWidget>
#include <QTest>
#include <gmock/gmock.h>

namespace opscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The first `active` threads share these seconds evenly.
LoopAtThreads shared(double seconds, int threads, int active) {
    LoopAtThreads point{.threads = threads,
                        .activeThreads = active,
                        .seconds = seconds / threads,
                        .maxThreadSeconds = seconds / active,
                        .balanceSpeedup = 1,
                        .samples = 5000,
                        .threadSeconds = std::vector<double>(threads)};
    std::fill_n(point.threadSeconds.begin(), active, seconds / active);
    return point;
}

opscope::Run profileOn192Threads() {
    opscope::Run run;
    run.loops = {{.name = "1", .function = "gemm", .level = "Outermost"},
                 {.name = "2", .function = "gemm", .level = "Innermost", .parent = "1"},
                 {.name = "3", .function = "pack", .level = "Single"},
                 {.function = "[barrier]", .kind = row_kind::waiting, .follows = "gemm"}};
    run.loops[1].sourceLines = {{"gemm.c:7", "sum += a[i] * b[i];", 10}};
    run.loops[1].instructions = {{"0x10", "vmovups ymm0, [rax]", 1}, {"0x14", "vfmadd231ps", 3}};
    for (const int threads : {1, 48, 192}) {
        run.loops[0].byThreads.push_back(shared(2, threads, threads));
        run.loops[1].byThreads.push_back(shared(400, threads, threads));
        run.loops[2].byThreads.push_back(shared(1, threads, 1));
        run.loops[3].byThreads.push_back(shared(threads - 1, threads, threads));
    }
    setShares(run.loops);
    return run;
}

class ProfileWindow : public Window {
protected:
    void openProfile() {
        opscope::Run run = profileOn192Threads();
        Store(database, Store::Access::Write).add({&run, 1});
        open();
    }
};

TEST_F(ProfileWindow, LoopsNestAndFold) {
    openProfile();
    EXPECT_THAT(cellsOf(table(), "Loop"), ElementsAre("gemm (loop 1)", "gemm (loop 2)",
                                                      "pack (loop 3)", "[barrier] after gemm"));
    QTest::mouseClick(table().viewport(), Qt::LeftButton, {}, {10, 8});
    settle();
    EXPECT_THAT(cellsOf(table(), "Loop"),
                ElementsAre("gemm (loop 1)", "pack (loop 3)", testing::_));
    QTest::keyClick(&table(), Qt::Key_Right);
    settle();
    EXPECT_EQ(table().model()->rowCount(), 4);
}

TEST_F(ProfileWindow, TheHeatMapShowsEachOf192ThreadsAndLeadsToTheCode) {
    openProfile();
    HeatMap& heat = *allVisible<HeatMap>(window).at(0);
    ASSERT_EQ(heat.rows().at(1).title, "pack (loop 3)");
    EXPECT_GE(heat.cellAt(1, 191).width(), 4);
    EXPECT_LE(heat.cellAt(1, 191).right(), heat.width());
    const QImage image = heat.grab().toImage();
    const auto shade = [&](size_t thread) {
        return image.pixelColor(heat.cellAt(1, thread).center().toPoint());
    };
    EXPECT_NE(shade(0), shade(1));
    EXPECT_EQ(shade(1), shade(191));

    QTest::mouseClick(&heat, Qt::LeftButton, {}, heat.cellAt(1, 5).center().toPoint());
    EXPECT_EQ(window.workspace().selection().loop, 2);
    QTest::mouseClick(&heat, Qt::LeftButton, {}, heat.cellAt(0, 5).center().toPoint());
    allVisible<QTabWidget>(window).at(0)->setCurrentIndex(1);
    settle();
    EXPECT_THAT(cellsOf(table(1), "Code"), ElementsAre("sum += a[i] * b[i];"));
    EXPECT_THAT(cellsOf(table(2), "Cost"), ElementsAre("25.0%", "75.0%"));
}

TEST_F(ProfileWindow, TheGapIsSplitBetweenAnyTwoCounts) {
    openProfile();
    trigger(window, "Scaling");
    EXPECT_THAT(text(), HasSubstr("+995 ms"));
    choose("scale from", "48");
    EXPECT_THAT(text(), HasSubstr("+750 ms"));
}

TEST_F(ProfileWindow, OneClickLeadsFromARegressionToItsLoops) {
    ASSERT_EQ(runOpscope(folder, {"compare", "--db", database, "builtin", "builtin", "--after-env",
                                  "OPSCOPE_CPU_ISA=baseline", "--threads", "1", "--cache", "hot",
                                  "--case", "MUL_MAT(type_a=q4_0,type_b=f32,m=256,n=1,k=1024)"})
                  .status,
              0);
    open();
    auto* button = window.findChild<QPushButton*>("loops");
    ASSERT_TRUE(button->isVisible());
    button->click();
    ASSERT_TRUE(QTest::qWaitFor([&] { return !button->isVisible(); }, 120'000));
    settle();
    EXPECT_THAT(text(), HasSubstr("% of the difference"));
    EXPECT_THAT(cellsOf(table(), "Change").at(0), testing::StartsWith("+"));
    trigger(window, "Results");
    EXPECT_EQ(button->text(), "Show its loops");
}

} // namespace
} // namespace opscope::test
