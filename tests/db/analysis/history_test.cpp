#include "db/analysis/history.h"
#include "db/analysis/machines.h"
#include "tests/support/paths.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace opscope {
namespace {

const double threePercent = std::log(1.03);

/// One run in thirty is disturbed, by up to 40%.
std::vector<double> noisySeries(std::mt19937_64& random, size_t count) {
    std::normal_distribution normal(0.0, 0.012);
    std::uniform_real_distribution disturbance(0.0, 0.4);
    std::vector<double> values(count);
    std::ranges::generate(
        values, [&] { return normal(random) + (random() % 30 == 0 ? disturbance(random) : 0); });
    return values;
}

TEST(Levels, StepsAreFoundAndFlatSeriesHaveNone) {
    std::mt19937_64 random(1);
    int found = 0;
    int invented = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        auto values = noisySeries(random, 80);
        invented += findLevels(values, threePercent).changes.empty() ? 0 : 1;
        const size_t at = 10 + random() % 60;
        std::for_each(values.begin() + at, values.end(),
                      [](double& value) { value += std::log(1.05); });
        const auto changes = findLevels(values, threePercent).changes;
        found += changes.size() == 1 && changes[0].at + 1 >= at && changes[0].at <= at + 1 ? 1 : 0;
    }
    EXPECT_GE(found, 950);
    EXPECT_LE(invented, 10);
}

TEST(Levels, ARevertedChangeIsTwoStepsAndASmallOneIsNone) {
    std::vector<double> values(40);
    std::fill(values.begin() + 10, values.begin() + 20, 0.2);
    std::fill(values.begin() + 30, values.end(), 0.02);
    const auto changes = findLevels(values, threePercent).changes;
    ASSERT_EQ(changes.size(), 2U);
    EXPECT_EQ(std::tuple(changes[0].at, changes[0].earliest, changes[0].latest),
              std::tuple(10, 10, 10));
    EXPECT_EQ(changes[1].at, 20U);
    EXPECT_TRUE(findLevels(std::vector{1.0}, threePercent).changes.empty());
}

Run runAt(int commit, double timeUs, const std::string& host = "one") {
    Run run{{.origin = "measured"}, {{.key = {"ADD()", "cpu", 1}, .timeUs = timeUs}}};
    run.build = {host + std::to_string(commit),
                 "",
                 {{"commit", "c" + std::to_string(commit)},
                  {"build number", std::to_string(commit)},
                  {"kind", "ggml"}}};
    run.machine = {{"host", host}, {"cpu", "Zen"}};
    return run;
}

class Stored : public testing::Test {
protected:
    void add(opscope::Run run) { store.add({&run, 1}); }

    int64_t addPair(opscope::Run before, opscope::Run after) {
        const double ratio = *after.results[0].timeUs / *before.results[0].timeUs;
        Comparison comparison{{.paired = true}, std::move(before), std::move(after)};
        comparison.cases = {
            {.verdict = ratio > 1.03 ? Verdict::Slower : Verdict::Same, .ratio = ratio}};
        store.add(comparison);
        return comparison.id;
    }

    test::TempDir folder;
    Store store{folder / "history.db", Store::Access::Write};
};

TEST_F(Stored, SeriesAreInCommitOrderAndApartByMachineAndSetup) {
    for (int commit = 20; commit >= 1; --commit) {
        auto run = runAt(commit, commit < 9 ? 10 : 11);
        run.build.facts["compiler"] = commit < 9 ? "gcc 12" : "gcc 13";
        add(run);
        add(runAt(commit, commit < 13 ? 50 : 75, "two"));
        run.conditions["cache"] = "hot";
        run.results[0].timeUs = 3;
        add(run);
    }
    const History history = readHistory(store, {});
    EXPECT_EQ(history.timelines.size(), 3U);
    ASSERT_EQ(history.steps.size(), 2U);
    const Timeline& worst = history.timelines[history.steps[0].timeline];
    EXPECT_EQ(worst.machine, "two: Zen");
    EXPECT_EQ(history.versions[worst.points[history.steps[0].change.at].version].name, "c13");
    EXPECT_NEAR(history.steps[0].ratio, 1.5, 1e-9);
    EXPECT_EQ(history.steps[1].alsoChanged, std::vector<std::string>{"compiler"});
}

TEST_F(Stored, AStandingBaselineCancelsWhatThrowAwayRunnersDo) {
    for (int commit = 2; commit <= 24; ++commit) {
        const double machine = commit > 6 && commit < 18 ? 1.3 : 1;
        const auto host = "runner" + std::to_string(commit);
        addPair(runAt(1, 10 * machine, host),
                runAt(commit, (commit < 12 ? 10 : 10.5) * machine, host));
    }
    const History history = readHistory(store, {});
    ASSERT_EQ(history.timelines.size(), 1U);
    ASSERT_EQ(history.steps.size(), 1U);
    EXPECT_EQ(history.steps[0].change.at, 11U);
    EXPECT_NEAR(history.steps[0].ratio, 1.05, 1e-9);
}

TEST_F(Stored, OneChangeIsFoundOnEveryMachineThatBuiltItsCommits) {
    const auto first = addPair(runAt(1, 10), runAt(2, 10));
    addPair(runAt(1, 10), runAt(3, 30));
    const auto second = addPair(runAt(1, 20, "two"), runAt(2, 25, "two"));
    auto withSetting = runAt(2, 99);
    withSetting.conditions["env GGML_X"] = "1";
    addPair(runAt(1, 10), withSetting);

    const auto ids = comparisonsOfChange(store, runAt(1, 1), runAt(2, 1));
    EXPECT_EQ(ids, (std::vector{first, second}));
    const Machines machines = readMachines(store, ids);
    ASSERT_EQ(machines.cases.size(), 1U);
    EXPECT_EQ(machines.devices.at(1).host, "two");
    EXPECT_EQ(machines.cases[0].verdicts.at(0)->verdict, Verdict::Same);
    EXPECT_EQ(machines.cases[0].verdicts.at(1)->ratio, 1.25);
}

} // namespace
} // namespace opscope
