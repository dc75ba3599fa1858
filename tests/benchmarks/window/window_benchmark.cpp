// Times the window, from each action to the drawn result, and the longest that it left the GUI
// thread unable to respond.
// Usage: window_benchmark FILE CASES   stores a made-up comparison in FILE
//        window_benchmark FILE         times the latest comparison in FILE

#include "db/analysis/unpaired.h"
#include "db/store/store.h"
#include "driver.h"

#include <QElapsedTimer>
#include <QTemporaryDir>
#include <QTimer>
#include <cstdio>
#include <random>
#include <sys/resource.h>

namespace {

using namespace opscope;
using namespace opscope::test;

/// Matmuls with 12 samples a side, of which one type is 8% slower.
void storeMadeUp(const char* file, int cases) {
    constexpr std::array types{"f16", "q4_0", "q8_0", "q4_K", "q6_K"};
    std::mt19937 random(1);
    std::lognormal_distribution noise(0.0, 0.005);
    std::array<Run, 2> sides;
    for (int i = 0; i < cases; ++i) {
        const int n = 1 + i / 10;
        const int threads = 1 + i % 2;
        const char* type = types[i / 2 % 5];
        const double time = (20.0 + n) / threads;
        sides[0].results.push_back(matmul(type, n, threads, time * noise(random)));
        sides[1].results.push_back(
            matmul(type, n, threads, time * noise(random) * (type == types[3] ? 1.08 : 1)));
    }
    Comparison comparison = compareRuns(std::move(sides[0]), std::move(sides[1]), 0.03);
    Store(file, Store::Access::Write).add(comparison);
}

void measure(const std::string& name, const std::function<void()>& action) {
    QElapsedTimer clock;
    clock.start();
    qint64 lastTick = 0;
    qint64 longestGap = 0;
    const auto tick = [&] {
        longestGap = std::max(longestGap, clock.elapsed() - lastTick);
        lastTick = clock.elapsed();
    };
    QTimer ticker;
    ticker.callOnTimeout(tick);
    ticker.start(1);
    action();
    settle();
    tick();
    std::printf("%-32s %8lld %10lld\n", name.c_str(), clock.elapsed(), longestGap);
}

void timeWindow(const char* file) {
    const QTemporaryDir settings;
    const Offscreen offscreen(settings.path().toStdString());
    MainWindow window(file);
    window.show();
    settle();
    std::printf("%-32s %8s %10s\n", "action", "ms", "blocked ms");
    measure("open", [&] { window.workspace().open(file); });
    TableView& table = *allVisible<TableView>(window).at(0);
    for (const char* text : {"slower", "op:MUL_MAT type:q8_0 n>8", "q4", ""}) {
        measure(std::string("filter ") + text, [&] { filterBy(window, text); });
    }
    for (const char* title : {"Change", "Before", "Verdict", "Case"}) {
        measure(std::string("sort by ") + title,
                [&] { table.sortByColumn(columnOf(table, title), Qt::DescendingOrder); });
    }
    measure("select the last row",
            [&] { table.setCurrentIndex(table.model()->index(table.model()->rowCount() - 1, 0)); });
    for (const char* visit : {"first ", "again "}) {
        for (const char* page : {"Scaling", "Support matrix", "Op explorer", "Results"}) {
            measure(visit + std::string(page), [&] { trigger(window, page); });
        }
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("%zu cases, peak %ld MB\n", window.workspace().subject().rowCount(),
                usage.ru_maxrss / 1024);
}

} // namespace

int main(int argc, char** argv) {
    if (argc == 3) {
        storeMadeUp(argv[1], std::stoi(argv[2]));
    } else if (argc == 2) {
        timeWindow(argv[1]);
    } else {
        std::fputs("usage: window_benchmark FILE [CASES]\n", stderr);
        return 2;
    }
}
