#include "app/report/output.h"
#include "db/analysis/gate.h"
#include "db/analysis/rates.h"
#include "db/analysis/unpaired.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"
#include "tests/support/paths.h"

#include <SQLiteCpp/Database.h>
#include <gtest/gtest.h>
#include <sstream>

namespace opscope {
namespace {

using Runs = std::vector<Run>;
using Notes = std::vector<std::string>;

Runs read(const std::string& text) { return readResults(text, "paste"); }

Run readOne(const std::string& text) {
    auto runs = read(text);
    EXPECT_EQ(runs.size(), 1U);
    return runs.front();
}

std::string refusalOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

#define EXPECT_REFUSED(work, words)                                                                \
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusalOf([&] { work; }))

std::string product(int n) {
    return "MUL_MAT(type_a=q4_0,type_b=f32,m=1000,n=" + std::to_string(n) + ",k=1024)";
}
std::string timed(int n, int microseconds) {
    return "  " + product(n) + ":  99 runs - " + std::to_string(microseconds) +
           ".00 us/run - 1.00 MFLOP/run\n";
}

const std::string benchHeader =
    "| model | size | params | backend | ngl | fa | test | t/s |\n|---|\n";
std::string benchRow(const std::string& test, const std::string& rate) {
    return "| tiny 1B Q8_0 | 1.10 GiB | 1.00 B | CUDA | 99 | 1 | " + test + " | " + rate + " |\n";
}

TEST(OpsConsole, ReadsEveryOutcome) {
    const auto run =
        readOne("Backend 1/2: Vulkan1\n  Device description: Some GPU\n"
                "  ABS(type=f32,ne_a=[1,1,1,1],v=0): \x1b[1;32mOK\x1b[0m\n"
                "[ABS] ERR = 0.25 > 0.0000001   ABS(type=f32,ne_a=[2,1,1,1],v=0): FAIL\n"
                "  ABS(type=f32,ne_a=[3,1,1,1],v=0): [ABS] NMSE = 0.5 > 0.1 FAIL\n"
                "  ABS(type=f32,ne_a=[4,1,1,1],v=0): not supported [Vulkan1]\n"
                "  ABS(type=f32,ne_a=[5,1,1,1],v=0): ^[[1;31mNOT SUPPORTED^[[0m\n"
                "  ABS(type=f32,ne_a=[6,1,1,1],v=0): backend: compiling\nSUPPORTED\n"
                "Failing tests:\n  ABS(type=f32,ne_a=[2,1,1,1],v=0)\n"
                "  Backend Vulkan1: FAIL\nFAIL\n");
    std::string statuses;
    for (const Result& result : run.results) {
        statuses.append(nameOf(result.status)).append(" ");
    }
    EXPECT_EQ(statuses, "ok wrong wrong unsupported unsupported ok ");
    EXPECT_EQ(run.results[1].nmse, 0.25);
    EXPECT_EQ(run.results[2].nmse, 0.5);
    EXPECT_EQ(run.results[0].key.backend, "vulkan:1");
    EXPECT_EQ(run.machine.at("vulkan:1 device"), "Some GPU");
    EXPECT_EQ(run.notes, Notes{});
}

TEST(OpsConsole, TakesWorkFromTheCatalogueAndElseFromTheRow) {
    const auto run =
        readOne(timed(1, 2) + "NOVEL(a=1): 9 runs - 4.00 us/run - 8.00 kFLOP/run - 9 GFLOPS "
                              "NOVEL(a=2): 9 runs - 4.00 us/run - 2 kB/run - 9 GB/s\n"
                              "  Backend CUDA0: OK\n");
    ASSERT_EQ(run.results.size(), 3U);
    EXPECT_EQ(run.results[0].flop, 2048000);
    EXPECT_EQ(run.results[1].flop, 8000);
    EXPECT_EQ(run.results[2].bytes, 2048);
    EXPECT_EQ(run.results[0].key.backend, "cuda");
}

TEST(OpsConsole, ReportsRowsThatItCannotRead) {
    const auto run = readOne(product(1) + ": 99 runs - 1.\n" + timed(2, 2) +
                             "9 runs - 2.00 us/run\n" + product(3) + ": 9 runs - x us/run\n");
    EXPECT_EQ(run.results.size(), 1U);
    EXPECT_EQ(run.notes, (Notes{"Line 1 was not read: the case has no outcome after it.",
                                "Line 3 was not read: it has a time but no case.",
                                "Line 4 was not read: us/run 'x' is not a number."}));
}

TEST(OpsTable, APerfCsvSaysWhatToRunInstead) {
    EXPECT_REFUSED(read("\"op_name\",\"op_params\",\"test_mode\",\"supported\"\n"
                        "\"ADD\",\"type=f32\",\"perf\",\"1\"\n"),
                   "--output sql");
}

TEST(OpsTable, SqlIsParsedWithItsUnescapedQuotesAndNeverRun) {
    const auto runs =
        read("CREATE TABLE t (\n build_commit TEXT,\n op_name TEXT,\n op_params TEXT,\n"
             " time_us REAL,\n device_description TEXT\n);\nDROP TABLE runs;\n"
             "oops INSERT INTO t VALUES('a1', 'ADD', 'type=f32', 2.5, 'Bob's (GPU)'),\n"
             "('b2', 'ADD', 'type=f32', '3', 'it''s');\nINSERT INTO t VALUES('b2', 'AD");
    ASSERT_EQ(runs.size(), 2U);
    EXPECT_EQ(runs[0].machine.begin()->second, "Bob's (GPU)");
    EXPECT_EQ(runs[1].machine.begin()->second, "it's");
    EXPECT_EQ(runs[1].build.facts.at("commit"), "b2");
    EXPECT_EQ(runs[1].notes, Notes{"Line 11 was not read: the statement is cut off."});
}

TEST(LlamaBench, EveryLayoutSpellsOneCase) {
    const auto markdown =
        readOne(benchHeader + benchRow("pp512 @ d64", "100.00 ± 2.00") + "build: abc (7)\n");
    const auto json =
        readOne(R"([{"model_type": "tiny 1B Q8_0", "backends": "CUDA", "n_batch": 2048,
        "n_gpu_layers": -1, "flash_attn": true, "tensor_split": "0.00", "n_prompt": 512, "n_gen": 0,
        "n_depth": 64, "avg_ts": 100, "stddev_ts": 2, "novel": "x", "samples_ns": [5000, 6000]})");
    EXPECT_EQ(markdown.results.at(0).key.caseText, "pp512(model=tiny 1B Q8_0,depth=64,fa=1)");
    EXPECT_TRUE(markdown.results[0].key == json.results.at(0).key);
    EXPECT_DOUBLE_EQ(markdown.results[0].stddevUs.value(), 102400);
    EXPECT_EQ(markdown.build.facts.at("commit"), "abc");
    EXPECT_EQ(markdown.notes.size(), 1U);
    EXPECT_EQ(json.results[0].rounds.at(0).timesUs, (std::vector<double>{5, 6}));
    EXPECT_EQ(json.results[0].facts, (Facts{{"novel", "x"}}));
}

TEST(LlamaBench, ACommandLineGivesTheRepetitions) {
    const auto run =
        readOne("$ ./llama-bench -m x -r 20\n" + benchHeader + benchRow("tg8", "9.00 ± 0.10"));
    EXPECT_EQ(run.results.at(0).sampleCount, 20);
    EXPECT_EQ(run.notes, Notes{});
}

TEST(LlamaBench, ReadsSqliteFilesAndTheirBytes) {
    const test::TempDir folder;
    SQLite::Database((folder / "bench.sqlite").string(),
                     SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
        .exec("CREATE TABLE other (x); INSERT INTO other VALUES (1);"
              "CREATE TABLE llama_bench (build_commit, n_prompt, n_gen, avg_ts REAL);"
              "CREATE VIEW twice AS SELECT * FROM llama_bench;"
              "INSERT INTO llama_bench VALUES ('a', 0, 8, 4), ('b', 0, 8, 8), ('a', 8, 0, 2)");
    for (const auto& runs :
         {readResultFile(folder / "bench.sqlite"), read(test::readFile(folder / "bench.sqlite"))}) {
        const Sides sides = splitSides(runs);
        EXPECT_EQ(sides.before.results.size(), 2U);
        EXPECT_EQ(sides.after.results.at(0).timeUs, 1e6);
    }
    const Store own(folder / "own.db", Store::Access::Write);
    EXPECT_REFUSED(readResultFile(folder / "own.db"), "--db");
}

TEST(BatchedBench, ASharedPromptIsProcessedOnce) {
    const auto run =
        readOne("main: n_kv_max = 99, is_pp_shared = 1, n_threads = 2, n_threads_batch = 4\n"
                "PP TG B N_KV T_PP s S_PP t/s T_TG s S_TG t/s T s S t/s\n"
                "8 2 4 16 0.100 80.00 0.400 20.00 0.500 32.00\n");
    ASSERT_EQ(run.results.size(), 2U);
    EXPECT_TRUE(run.results[0].key ==
                (ResultKey{"batched_pp(pp=8,tg=2,b=4,is_pp_shared=1)", "", 4}));
    EXPECT_DOUBLE_EQ(run.results[0].timeUs.value(), 1e5);
    EXPECT_DOUBLE_EQ(run.results[1].timeUs.value(), 4e5);
}

TEST(VulkanLogger, ProductsBecomeCasesThatCanBeRunAgain) {
    const auto runs =
        read("Vulkan Timings:\nADD: 3 x 1.5 ms\n"
             "MUL_MAT_VEC q4_0 m=1000 n=1 k=1024: 2 x 1e+02 us = 200 us (20 GFLOPS/s)\n"
             "MUL_MAT_ID q8_0 m=64 n=2 k=32 n_expert=16 batch=5: 1 x 3 us = 3 us\n");
    EXPECT_EQ(runs.at(0).results.at(0).timeUs, 1.5);
    EXPECT_EQ(runs[0].results[0].calls, 3);
    const auto [cases, unknown, others] = replayableCases(runs);
    EXPECT_EQ(others, 1U);
    EXPECT_EQ(cases.at(0).text(), product(1));
    EXPECT_EQ(cases.at(1).text(),
              "MUL_MAT_ID(type_a=q8_0,type_b=f32,n_mats=16,n_used=2,m=64,n=5,k=32)");
}

TEST(GoogleBenchmark, RepetitionsAreSamplesAndAggregatesAreNot) {
    const auto run = readOne(R"({"context": {"num_cpus": 4}, "benchmarks": [
        {"name": "a", "real_time": 1, "time_unit": "ms"}, {"name": "a", "real_time": 3, "time_unit": "ms"},
        {"name": "a_mean", "real_time": 2, "time_unit": "ms"}, {"name": "a_cv", "real_time": 0.7},
        {"name": "b_mean", "run_name": "b", "run_type": "aggregate", "aggregate_name": "mean", "repetitions": 9, "real_time": 5000},
        {"name": "b_stddev", "run_name": "b", "run_type": "aggregate", "aggregate_name": "stddev", "real_time": 100},
        {"name": "c", "real_time": 0, "error_occurred": true, "error_message": "no memory"}]})");
    ASSERT_EQ(run.results.size(), 3U);
    EXPECT_EQ(run.results[0].rounds.at(0).timesUs, (std::vector<double>{1000, 3000}));
    EXPECT_EQ(run.results[1].sampleCount, 9);
    EXPECT_DOUBLE_EQ(run.results[1].stddevUs.value(), 0.1);
    EXPECT_EQ(run.results[2].status, Status::Crashed);
    EXPECT_EQ(run.machine.at("cpus"), "4");
}

TEST(Maqao, ZerosForWhatDidNotRunAreNotMeasurements) {
    const auto loop =
        readOne("| Loop id | Source Location | Source Function | Nb Threads 1x2 | Nb Threads 2x4 | "
                "Stride 0 | Array Access Efficiency | (2x4) Efficiency |\n|---|\n"
                "| 7 | lib.so - a.c:1-2 | f(int, int) | 0 | 3 | NA | 0.00 | 1.5 |\n")
            .loops.at(0);
    EXPECT_EQ(loop.module + " " + loop.source, "lib.so a.c:1-2");
    EXPECT_FALSE(loop.arrayAccessEfficiency);
    EXPECT_TRUE(loop.byThreads ==
                (std::vector<LoopAtThreads>{
                    {.threads = 8, .activeThreads = 3, .reportedEfficiency = 1.5}}));
}

TEST(SideBySide, DevicesStayApartAndSidesGoByName) {
    for (const std::string header :
         {"case\tA1 PR (GFLOPS)\tA1 master (GFLOPS)\tB2 PR (GFLOPS)\tB2 master (GFLOPS)",
          "case\tPR A1 GFLOPS\tmaster A1 GFLOPS\tPR B2 GFLOPS\tmaster B2 GFLOPS"}) {
        const Sides sides = splitSides(
            read(header + "\n" + product(1) + "\t1\t2\t3\t4\n" + product(2) + "\t5\t6\t-\t-\n"));
        ASSERT_EQ(sides.before.results.size(), 3U);
        EXPECT_EQ(sides.before.results[1].key.backend, "B2");
        EXPECT_DOUBLE_EQ(gflopsOf(sides.before.results[1]).value(), 4);
        EXPECT_EQ(sides.after.label, "paste: PR");
    }
}

TEST(SideBySide, ARateOfUnknownWorkMatchesNoRealTime) {
    const auto runs = read("Backend GGML op Op parameters TFLOPS old TFLOPS new Speedup\nCPU NOVEL "
                           "a=1 1.00 2.00 2.00\n");
    EXPECT_EQ(runs.at(1).results.at(0).key.caseText, "NOVEL(a=1,time_per=GFLOP)");
    EXPECT_EQ(runs[1].results[0].timeUs, 500);
}

TEST(SideBySide, ReadsTablesOfModels) {
    const Sides sides =
        splitSides(read("| Model | Microbatch size | Test | t/s abc | t/s def | Speedup |\n|:--|\n"
                        "| tiny | 16 | pp8@d4 | 4.00 | 8.00 | 2.00 |\n"));
    EXPECT_EQ(sides.after.results.at(0).key.caseText, "pp8(model=tiny,depth=4,n_ubatch=16)");
    EXPECT_EQ(sides.after.results[0].timeUs, 1e6);
}

template <class Write>
std::string exported(Format format, Write write) {
    std::ostringstream text;
    write(Output{text, format});
    return text.str();
}

TEST(OwnFormats, RunsAndProfilesComeBack) {
    opscope::Run run;
    run.id = 4;
    run.label = "=cmd, \"x\"";
    run.machine = {{"cpu", "Zen"}};
    run.results = {{{product(1), "cpu", 2}, Status::Ok, "", 0.1 + 0.2, 1, 2, 3, 4, 5, 6e-9},
                   {{"ADD"}, Status::Crashed, "-1; see log"}};
    const auto roundTrip = [&](Format format) {
        return readOne(
            exported(format, [&](const Output& output) { writeRuns(output, {&run, 1}); }));
    };
    EXPECT_TRUE(roundTrip(Format::Csv).results == run.results);
    run.results[0].rounds = {{1, {1.5, 1e-3}}};
    run.results[0].facts = {{"buffer", "plain"}};
    run.loops = {{"3", "lib.so", "f", "a.c:1", "Single", 50}};
    run.loops[0].byThreads = {{1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13},
                              {.threads = 2, .coverage = 1}};
    const auto fromJson = roundTrip(Format::Json);
    EXPECT_TRUE(fromJson.results == run.results);
    EXPECT_TRUE(fromJson.loops == run.loops);
    EXPECT_EQ(fromJson.machine, run.machine);
    EXPECT_TRUE(roundTrip(Format::Csv).loops == run.loops);
    EXPECT_EQ(roundTrip(Format::Csv).label, run.label);
}

TEST(OwnFormats, AComparisonComesBackAsItsTwoSides) {
    const auto comparison =
        compareRuns(readOne(timed(1, 2) + timed(2, 2) + timed(3, 2)),
                    readOne(timed(1, 3) + product(2) + ": not supported"), 0.03);
    for (const Format format : {Format::Csv, Format::Json}) {
        auto sides = splitSides(read(
            exported(format, [&](const Output& output) { writeComparison(output, comparison); })));
        EXPECT_EQ(sides.before.notes.size(), 1U);
        EXPECT_TRUE(compareRuns(sides.before, sides.after, 0.03).cases == comparison.cases);
    }
}

TEST(Tables, ReadNumbersAsSpreadsheetsWriteThem) {
    const auto timeOf = [](const std::string& delimiter, const std::string& number) {
        return readOne("Case" + delimiter + "Time us\na" + delimiter + number).results.at(0).timeUs;
    };
    EXPECT_EQ(timeOf(";", "1,234"), 1.234);
    EXPECT_EQ(timeOf(";", "1.234,5"), 1234.5);
    EXPECT_EQ(timeOf("\t", "1 234,5"), 1234.5);
    EXPECT_EQ(timeOf(",", "\"1,234.5\""), 1234.5);
    EXPECT_EQ(timeOf(",", "1.5E+03"), 1500);
    EXPECT_REFUSED(timeOf("\t", "1,234"), "Line 2 was not read: Time us '1,234' is not clear");
    EXPECT_REFUSED(timeOf(";", "127.625.255"), "is not a number");
}

TEST(Tables, ASpreadsheetsTotalIsNoResult) {
    const std::string header = "model_type,n_prompt,n_gen,avg_ts\n";
    const auto run = readOne(header + "tiny,512,0,10\ntiny,0,128,2\nTotal,512,128,12\n");
    EXPECT_EQ(run.results.size(), 2U);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "summary of other rows", run.notes.at(0));
    EXPECT_REFUSED(read(header), "no rows");
    EXPECT_REFUSED(read("case;backend;status;time_us\n" + product(1) + ";cpu;ok;1.234.567\n"),
                   "time_us '1.234.567'");
}

TEST(Tables, ReportBadRowsAndPassOverOtherTables) {
    const auto run =
        readOne(benchHeader + benchRow("pp8", "fast") + "| tiny 1B Q8_0 | 1.10 GiB |\n" +
                benchRow("tg8", "2.00") + "| ID | Name |\n|--|--|\n| 0 | GPU 1 |\n");
    EXPECT_EQ(run.results.size(), 1U);
    EXPECT_EQ(run.notes, (Notes{"Line 3 was not read: t/s 'fast' is not a number.",
                                "Line 4 was not read: the row is cut off."}));
    EXPECT_REFUSED(read(benchRow("pp8", "1.00 ± 0.10")), "no header");
}

std::vector<double> ratiosOf(const std::string& paste) {
    auto sides = splitSides(read(paste));
    std::vector<double> ratios;
    for (const auto& verdict : compareRuns(sides.before, sides.after, 0.03).cases) {
        ratios.push_back(verdict.ratio.value());
    }
    return ratios;
}

TEST(Sides, AreFoundHoweverThePasteIsLaidOut) {
    const std::string before = timed(1, 2) + timed(2, 2);
    const std::string after = timed(1, 4) + timed(2, 1);
    const std::vector<std::string> pastes{
        before + after,
        "```\n" + before + "```\n```\n" + after + "```",
        "**This PR**\n" + after + "master (abc123):\n" + before,
        before + "### After\n" + after,
        "b100:\n" + before + "b200:\n" + after,
        "### Current\n" + before + "### master + this PR\n" + after,
        "### No patch\n" + before + "### master with my fix\n" + after,
        "### This PR\n" + after + "### Branch master\n" + before,
        "### PR\n" + after + "### Pre-PR\n" + before,
        "## Before\n" + before + "## After\n### A\n" + timed(1, 4) + "### Old way\n" + timed(2, 1),
        "Before:\n" + before + "After:\n" + timed(1, 4) + "Qwen3-8B-Base:\n" + timed(2, 1),
        "<details><summary>With the patch</summary>\n" + after + "<summary>Without it</summary>\n" +
            before,
        "Before\n" + timed(1, 2) + "After\n" + timed(1, 4) + "Before\n" + timed(2, 2) + "After\n" +
            timed(2, 1),
        "# Before\n## small\n" + timed(1, 2) + "## large\n" + timed(2, 2) + "# After\n" + after};
    for (const std::string& paste : pastes) {
        EXPECT_EQ(ratiosOf(paste), (std::vector{2.0, 0.5})) << paste;
    }
}

TEST(Sides, AreNotGuessed) {
    const std::string block = "Testing 1 devices\n" + timed(1, 2) + timed(2, 2) + timed(2, 3);
    EXPECT_REFUSED(ratiosOf(block), "only one side");
    EXPECT_REFUSED(ratiosOf(block + block + block), "holds 3 runs");
    EXPECT_REFUSED(oneSide(read("Before\n" + block + "After\n" + block)), "both sides");
    EXPECT_EQ(oneSide(read("## a\n" + block + "## b\n" + block)).results.size(), 6U);
}

Comparison comparisonOf(const std::string& paste) {
    auto sides = splitSides(read(paste));
    return compareRuns(sides.before, sides.after, 0.03);
}

TEST(Sides, SayWhenOneHeadingOverridesTheOrder) {
    EXPECT_EQ(
        comparisonOf("## b6000\n" + timed(1, 2) + "## master\n" + timed(1, 3)).before.notes.size(),
        1U);
    EXPECT_EQ(
        comparisonOf("## master\n" + timed(1, 2) + "## b6000\n" + timed(1, 3)).before.notes.size(),
        0U);
}

TEST(Gating, ALogThatEndsEarlyDoesNotPass) {
    const auto outcomeWith = [](const std::string& end) {
        const auto paste = "Before\n" + timed(1, 2) + timed(2, 2) + "After\n" + timed(1, 2) + end;
        return checkGate(comparisonOf(paste), 0.05).outcome;
    };
    EXPECT_EQ(outcomeWith(product(2) + ": 9 runs - 20e-01 us/run"), Gate::Outcome::Passed);
    EXPECT_EQ(outcomeWith(""), Gate::Outcome::CannotTell);
    EXPECT_EQ(outcomeWith(product(2) + ": ggml.c:12: GGML_ASSERT(x) failed"),
              Gate::Outcome::Failed);
}

TEST(LlamaBench, ModelsOfOneNameAreToldApartBySize) {
    const std::string small = benchRow("pp8", "20.00 ± 0.01");
    const std::string large =
        "| tiny 1B Q8_0 | 2.20 GiB | 1.00 B | CUDA | 99 | 1 | pp8 | 10.00 ± 0.01 |\n";
    EXPECT_EQ(ratiosOf("Before\n" + benchHeader + small + large + "After\n" + benchHeader + large +
                       small),
              (std::vector{1.0, 1.0}));
}

TEST(SideBySide, ReadsDeviationsFailuresAndProcessors) {
    const auto comparison = comparisonOf("| CPU | Model | Test | t/s master | t/s PR |\n|---|\n"
                                         "| One | tiny | pp8 | 100.0 ± 0.1 | 80.0 ± 0.1 |\n"
                                         "| Two | tiny | pp8 | 100.0 ± 0.1 | FAIL |\n");
    ASSERT_EQ(comparison.cases.size(), 2U);
    EXPECT_EQ(comparison.cases[0].verdict, Verdict::Slower);
    EXPECT_EQ(comparison.cases[1].verdict, Verdict::Failed);
    EXPECT_EQ(comparison.after.results[1].key.backend, "Two");
    EXPECT_EQ(
        ratiosOf("GPU Model Test t/s master t/s PR Speedup\nRTX 4090 tiny 8B pp8 1.00 2.00 2.00"),
        std::vector{0.5});

    for (const Format format : {Format::Csv, Format::Json}) {
        const auto again = comparisonOf(
            exported(format, [&](const Output& output) { writeComparison(output, comparison); }));
        EXPECT_EQ(again.cases.at(0).verdict, Verdict::Slower);
        EXPECT_EQ(again.cases.at(0).interval, comparison.cases[0].interval);
    }
}

TEST(GoogleBenchmark, KeepsErrorsAndGathersInterleavedRepetitions) {
    const auto run = readOne("Benchmark   Time   CPU   Iterations\n"
                             "BM_a   10 ns   10 ns   99\nBM_b   ERROR OCCURRED: 'no luck'\n"
                             "BM_c   SKIPPED: 'no avx'\nBM_a   30 ns   30 ns   99\n");
    ASSERT_EQ(run.results.size(), 3U);
    EXPECT_EQ(run.results[0].sampleCount, 2);
    EXPECT_EQ(run.results[1].status, Status::Crashed);
    EXPECT_EQ(run.results[2].status, Status::Unsupported);
}

TEST(Limits, AreNamedWhenPassed) {
    EXPECT_REFUSED(read(""), "empty");
    EXPECT_REFUSED(read("hello, world\n"), "no results");
    EXPECT_REFUSED(read("PK\3\4"), "save it as CSV");
    EXPECT_REFUSED(read(std::string(17 << 20, 'x')), "line 1 is longer than the limit of 16 MiB");
    EXPECT_REFUSED(read("{\"a\":" + std::string(100, '[')), "nested deeper than the limit of 64");
    EXPECT_REFUSED(readResultFile("no such file"), "No such file");
}

TEST(Storing, IsWholeOrNothingAndOnlyOnce) {
    // Enough rows that some are written before the end is known.
    std::string rows = "case,time_us\n";
    constexpr size_t count = 40'000;
    for (size_t i = 0; i < count; ++i) {
        rows.append("c").append(std::to_string(i)).append(",1\n");
    }
    const test::TempDir folder;
    Store store(folder / "db", Store::Access::Write);
    EXPECT_REFUSED(
        importResultFile(store, folder.write("bad", rows + "{\"a\":" + std::string(100, '['))),
        "nested");
    EXPECT_TRUE(store.runs().empty());

    EXPECT_TRUE(importResultFile(store, folder.write("good", rows)).isNew);
    const Imported again = importResultFile(store, folder.write("copy", rows));
    EXPECT_FALSE(again.isNew);
    EXPECT_EQ(again.runs.at(0).label, "good");
    Runs pasted = read(rows);
    EXPECT_TRUE(store.run(again.runs[0].id).results == pasted.at(0).results);
    storeImported(store, pasted);
    EXPECT_EQ(pasted[0].id, again.runs[0].id);
    EXPECT_EQ(store.runs().size(), 1U);
}

} // namespace
} // namespace opscope
