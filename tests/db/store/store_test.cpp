#include "db/store/store.h"
#include "kernels/cases/error.h"
#include "tests/support/paths.h"

#include <SQLiteCpp/Database.h>
#include <csignal>
#include <gtest/gtest.h>
#include <limits>
#include <sys/wait.h>
#include <thread>

namespace opscope {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

// No two fields are equal, so that a swapped column shows.
Run fullRun(const std::string& label) {
    Run run;
    run.label = label;
    run.origin = "measured";
    run.fingerprint = "print";
    run.build = {"hash", "it's; DROP TABLE runs", {{"commit", "abc123"}}};
    run.machine = {{"cpu", "Zen ±"}, {"nul", "a\0b"s}};
    run.conditions = {{"cache", "cold"}};
    run.observed = {{"steal", ""}};
    run.notes = {"z", "a", "z"};
    run.results = {
        {.key = {"MUL_MAT(m=1)", "cpu", 2},
         .timeUs = 0.1 + 0.2,
         .stddevUs = 1.5,
         .sampleCount = 3,
         .flop = 6000,
         .bytes = 5,
         .tokens = 7,
         .nmse = 1e-300,
         .repetitions = 8,
         .calls = 9.5,
         .facts = {{"buffer", "repack"}, {"graphs", "no"}},
         .rounds = {{4, {1.0 / 3, 1e-7, 2e22}}, {2, {}}}},
        {.key = {"ADD()", "", std::nullopt}, .status = Status::Crashed, .reason = "SIGABRT"}};
    Loop loop{"12", "lib.so", "dot", "a.c:3", "Single", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    loop.byThreads = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}, {.threads = 4}};
    run.loops = {loop, Loop{}};
    return run;
}

Comparison fullComparison() {
    Comparison comparison;
    comparison.paired = true;
    comparison.complete = false;
    comparison.tolerance = 0.02;
    comparison.before = fullRun("old");
    comparison.after = fullRun("new");
    const Interval open{0.9, std::numeric_limits<double>::infinity(), 0.95};
    comparison.cases = {{0, 0, Verdict::Undecided, 1.1, open, 7, "more rounds"},
                        {0, 1, Verdict::Failed}};
    comparison.unmatched = {{{"ROPE()", "cuda:1", 3}, "only before"}};
    return comparison;
}

class StoreTest : public testing::Test {
protected:
    Store open(Store::Access access = Store::Access::Write) const { return {file, access}; }

    Comparison fill() const {
        Comparison comparison = fullComparison();
        open().add(comparison);
        return comparison;
    }

    void edit(const char* sql) const {
        SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
    }

    std::string ask(const char* sql) const {
        return SQLite::Database(file.string()).execAndGet(sql).getString();
    }

    void expectRefused(const std::string& words) const {
        const std::string content = test::readFile(file);
        for (const auto access : {Store::Access::Read, Store::Access::Write}) {
            try {
                open(access).comparison(1);
                ADD_FAILURE() << "opened, although: " << words;
            } catch (const InputError& error) {
                EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
            }
        }
        EXPECT_TRUE(test::readFile(file) == content);
        EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    }

    test::TempDir folder;
    fs::path file = folder / "a 100%?#.db";
};

TEST_F(StoreTest, EverythingRoundTrips) {
    const Comparison comparison = fill();
    const Store store = open(Store::Access::Read);
    EXPECT_TRUE(store.comparison(comparison.id) == comparison);
    EXPECT_TRUE(store.runs() == (std::vector<RunHeader>{comparison.before, comparison.after}));
    EXPECT_TRUE(store.comparisons() == std::vector<ComparisonHeader>{comparison});
    EXPECT_EQ(comparison.before.uuid.size(), 32U);
    EXPECT_NE(comparison.before.uuid, comparison.after.uuid);
    EXPECT_TRUE(store.run(1, Store::Samples::Skip).results[0].rounds.empty());
    EXPECT_THROW(store.run(3), InputError);
    EXPECT_THROW(store.comparison(2), InputError);
}

TEST_F(StoreTest, UpdateWritesWhatChanged) {
    Comparison comparison = fill();
    for (opscope::Run* run : {&comparison.before, &comparison.after}) {
        run->observed = {{"duration", "3 s"}};
        run->results[0].facts.erase("graphs");
        run->results[0].rounds.back().timesUs.push_back(4);
        run->results[0].rounds.push_back({5, {6}});
        run->results.push_back({.key = {"NEW()", "cpu", 1}, .rounds = {{0, {1}}}});
    }
    comparison.complete = true;
    comparison.cases = {{2, 2, Verdict::Same}};
    comparison.unmatched.clear();
    Store store = open();
    store.update(comparison, std::vector<size_t>{0, 2});
    EXPECT_TRUE(store.comparison(comparison.id) == comparison);
}

TEST_F(StoreTest, LargeRunsGoInAndOutInPieces) {
    const opscope::Run run = fill().before;
    Store store = open();
    store.append(run.id, run.results);
    EXPECT_EQ(store.resultCount(run.id), 4U);
    EXPECT_TRUE(store.results(run.id, 2, 100) == run.results);
    EXPECT_TRUE(store.results(run.id, 9, 1).empty());
}

TEST_F(StoreTest, AFailedTransactionLeavesNothing) {
    Store store = open();
    std::vector runs{fullRun("a")};
    const auto failing = [&] {
        store.add(runs);
        throw InputError("stop");
    };
    EXPECT_THROW(store.atomically(failing), InputError);
    EXPECT_TRUE(store.runs().empty());
}

TEST_F(StoreTest, AKilledWriterLosesOnlyItsOpenTransaction) {
    const Comparison comparison = fill();
    const pid_t child = fork();
    if (child == 0) {
        Store store = open();
        store.atomically([&] {
            // More than SQLite's cache holds, so that the file itself is half written.
            store.append(1, std::vector(50, Result{.reason = std::string(100'000, 'x')}));
            (void)raise(SIGKILL);
        });
    }
    waitpid(child, nullptr, 0);
    ASSERT_TRUE(fs::exists(file.string() + "-journal"));
    EXPECT_TRUE(open(Store::Access::Read).comparison(1) == comparison);
}

TEST_F(StoreTest, WritersShareANewFile) {
    const auto write = [this] {
        for (int i = 0; i < 5; ++i) {
            fill();
        }
    };
    std::thread other(write);
    write();
    other.join();
    EXPECT_EQ(open().comparisons().size(), 10U);
}

TEST_F(StoreTest, ViewsAnswerPlainSql) {
    fill();
    EXPECT_EQ(ask("SELECT build_commit || results FROM run_overview"), "abc1232");
    EXPECT_EQ(ask("SELECT op || round(gflops) FROM timings WHERE status = 'ok'"), "MUL_MAT20.0");
    EXPECT_EQ(ask("SELECT count(*) FROM samples WHERE run_id = 1 AND round = 4"), "3");
    EXPECT_EQ(ask("SELECT case_text FROM changes WHERE verdict = 'failed'"), "ADD()");
    EXPECT_EQ(ask("SELECT function FROM loop_timings WHERE threads = 4"), "dot");
}

TEST_F(StoreTest, ReadingCreatesNoFile) {
    EXPECT_THROW(open(Store::Access::Read), InputError);
    EXPECT_FALSE(fs::exists(file));
}

TEST_F(StoreTest, RefusesText) {
    folder.write(file.filename(), "some notes\n");
    expectRefused("not an opscope database");
}

TEST_F(StoreTest, RefusesAnotherProgramsDatabase) {
    edit("PRAGMA journal_mode = WAL; CREATE TABLE runs (x)");
    expectRefused("not an opscope database");
}

TEST_F(StoreTest, RefusesANewerFormat) {
    fill();
    edit("PRAGMA user_version = 2");
    expectRefused("newer opscope");
}

TEST_F(StoreTest, RefusesATruncatedFile) {
    fill();
    fs::resize_file(file, fs::file_size(file) / 2);
    expectRefused("damaged");
}

TEST_F(StoreTest, RefusesValuesThatItNeverWrites) {
    for (const char* sql :
         {"UPDATE results SET status = 'fine'", "UPDATE results SET time_us = 'fast'",
          "UPDATE rounds SET times_us = '[1;2]'", "UPDATE verdicts SET after_result = 2",
          "DELETE FROM results WHERE result = 0", "DROP TABLE rounds",
          "ALTER TABLE loops RENAME TO t; CREATE VIEW loops AS SELECT * FROM t"}) {
        SCOPED_TRACE(sql);
        fs::remove(file);
        fill();
        edit(sql);
        expectRefused("damaged");
    }
}

TEST_F(StoreTest, TriggersInTheFileDoNotRun) {
    fill();
    edit("CREATE TRIGGER t AFTER INSERT ON runs BEGIN DELETE FROM results; END");
    fill();
    EXPECT_EQ(open().resultCount(1), 2U);
}

} // namespace
} // namespace opscope
