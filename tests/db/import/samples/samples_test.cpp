// Every real file gives the row count and the spot value that SOURCES.tsv lists for it.

#include "db/analysis/rates.h"
#include "db/analysis/summary.h"
#include "db/analysis/unpaired.h"
#include "db/import/import.h"
#include "kernels/cases/syntax.h"
#include "tests/support/paths.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <gtest/gtest.h>
#include <re2/re2.h>
#include <set>

namespace opscope {
namespace {

std::filesystem::path sample(const std::string& name) {
    return std::filesystem::path(OPSCOPE_SAMPLES) / name;
}

Comparison comparisonOf(std::vector<Run> runs) {
    auto sides = splitSides(std::move(runs));
    return compareRuns(std::move(sides.before), std::move(sides.after), 0.03);
}

struct Content {
    explicit Content(const std::string& name) : runs(readResultFile(sample(name))) {
        for (const Run& run : runs) {
            results.insert(results.end(), run.results.begin(), run.results.end());
            loops.insert(loops.end(), run.loops.begin(), run.loops.end());
        }
    }

    double count(const std::function<bool(const Result&)>& test) const {
        return static_cast<double>(std::ranges::count_if(results, test));
    }
    double count(Status status) const {
        return count([=](const Result& result) { return result.status == status; });
    }
    double timed() const {
        return count([](const Result& result) { return result.timeUs.has_value(); });
    }
    double batchedHalves(const char* phase) const {
        return count([=](const Result& result) { return result.key.caseText.starts_with(phase); });
    }
    /// A row of llama-batched-bench gives two results.
    double rows() const {
        return static_cast<double>(results.size() + loops.size()) - batchedHalves("batched_tg");
    }
    const Result& first() const {
        // Where a file has both, its spot value is llama-bench's.
        const auto run = std::ranges::find(runs, "llama-bench", &Run::origin);
        return (run == runs.end() ? runs.front() : *run).results.at(0);
    }
    double firstRate() const { return tokensPerSecondOf(first()).value(); }

    std::vector<Run> runs;
    std::vector<Result> results;
    std::vector<Loop> loops;
};

using Figures = std::vector<double>;

/// One way in which SOURCES.tsv words figures, and where an import has them.
struct Wording {
    const char* pattern; ///< `#` is a figure.
    std::function<Figures(const Content&)> figuresOf;
};

Figures figuresOfDevice(const Comparison& comparison, const std::string& device) {
    Figures speedups;
    double logSum = 0;
    double largeLosses = 0;
    for (const auto& verdict : comparison.cases) {
        const ResultKey& key = comparison.after.results[verdict.after].key;
        if (key.backend == device) {
            logSum += std::log(speedups.emplace_back(1 / verdict.ratio.value()));
            largeLosses +=
                speedups.back() <= 0.95 && std::stoi(*parseCase(key.caseText).find("n")) > 8 ? 1
                                                                                             : 0;
        }
    }
    return {std::ranges::max(speedups), std::ranges::min(speedups),
            std::exp(logSum / speedups.size()),
            1.0 * std::ranges::count_if(speedups, [](double speedup) { return speedup <= 0.95; }),
            largeLosses};
}

std::vector<Wording> countWordings() {
    return {
        {"#", [](auto& c) { return Figures{c.rows()}; }},
        {R"(# \(# timed, # not supported, # OK, # FAIL\))",
         [](auto& c) {
             return Figures{c.rows(), c.timed(), c.count(Status::Unsupported),
                            c.count(Status::Ok) - c.timed(), c.count(Status::Wrong)};
         }},
        {R"(# llama-bench \+ # batched-bench)",
         [](auto& c) {
             return Figures{c.rows() - c.batchedHalves("batched_pp"),
                            c.batchedHalves("batched_pp")};
         }},
        {R"(# in # block\(s\))",
         [](auto& c) { return Figures{c.rows(), std::stod(c.results.back().facts.at("graph"))}; }},
        {R"(# states \(# skipped\))",
         [](auto& c) { return Figures{c.rows(), c.count(Status::Unsupported)}; }},
        {R"(# loops x # runs \(# cells with samples\))",
         [](auto& c) {
             std::multiset<int> threads;
             for (const Loop& loop : c.loops) {
                 for (const auto& point : loop.byThreads) {
                     threads.insert(point.threads);
                 }
             }
             return Figures{c.rows(), 1.0 * std::set(threads.begin(), threads.end()).size(),
                            1.0 * threads.size()};
         }},
        {R"(# \(# distinct cases, # ops\))",
         [](auto& c) {
             std::set<std::string> cases;
             std::set<std::string> ops;
             for (const Result& result : c.results) {
                 cases.insert(result.key.caseText);
                 ops.insert(parseCase(result.key.caseText).op);
             }
             return Figures{c.rows(), 1.0 * cases.size(), 1.0 * ops.size()};
         }},
        {"# x 2 devices x # builds",
         [](auto& c) {
             return Figures{c.count([](const Result& r) { return r.key.backend == "B50"; }) / 2,
                            1.0 * c.runs.size()};
         }},
        {R"(# \+ #)",
         [](auto& c) {
             return Figures{1.0 * c.runs.at(0).results.size(), 1.0 * c.runs.at(1).results.size()};
         }},
    };
}

std::vector<Wording> spotWordings() {
    return {
        {"", [](auto&) { return Figures{}; }},
        {R"(first: \S+ = OK)", [](auto&) { return Figures{}; }},
        {R"(first: (?:\S+ = )?# us|first: time_us=# n_runs=\d+)",
         [](auto& c) { return Figures{c.first().timeUs.value()}; }},
        {"supported=1 in # rows", [](auto& c) { return Figures{c.count(Status::Ok)}; }},
        {"# rows supported, # not",
         [](auto& c) { return Figures{c.count(Status::Ok), c.count(Status::Unsupported)}; }},
        {R"(first: pp\d+ = # t/s|first: (?:S_PP|speed_pp)=#)",
         [](auto& c) { return Figures{c.firstRate()}; }},
        {"first: n_prompt=# n_gen=0 n_threads=# avg_ts=#",
         [](auto& c) {
             return Figures{c.first().tokens.value(), 1.0 * c.first().key.threads.value(),
                            c.firstRate()};
         }},
        {"first: ADD count=# mean=# us",
         [](auto& c) { return Figures{c.first().calls.value(), c.first().timeUs.value()}; }},
        {"third: speedup #",
         [](auto& c) { return Figures{1 / comparisonOf(c.runs).cases.at(2).ratio.value()}; }},
        {R"(first: \S+ real_time=# ns)",
         [](auto& c) { return Figures{c.first().timeUs.value() * 1e3}; }},
        {"first: nv/cold/time/gpu/mean=# s",
         [](auto& c) { return Figures{c.first().timeUs.value() / 1e6}; }},
        {"loop 3325 at 1x#: # thread, max exclusive time # s",
         [](auto& c) {
             const auto& point = std::ranges::find(c.loops, "3325", &Loop::name)->byThreads.back();
             return Figures{1.0 * point.threads, 1.0 * point.activeThreads.value(),
                            point.maxThreadSeconds.value()};
         }},
        {"first: # before, # t/s after",
         [](auto& c) {
             const auto sides = splitSides(c.runs);
             return Figures{tokensPerSecondOf(sides.before.results.at(0)).value(),
                            tokensPerSecondOf(sides.after.results.at(0)).value()};
         }},
        {R"(rate ratio after/before\. B570: best #, worst #, geomean #, # at or below 0\.95 )"
         R"(\(# of them with n > 8\)\. B50: best #, worst #, geomean #, # at or below 0\.95)",
         [](auto& c) {
             const auto comparison = comparisonOf(c.runs);
             Figures figures = figuresOfDevice(comparison, "B570");
             std::copy_n(figuresOfDevice(comparison, "B50").begin(), 4,
                         std::back_inserter(figures));
             return figures;
         }},
    };
}

/// Each figure must agree in every digit that is listed.
void expectFigures(const std::string& listed, const std::vector<Wording>& wordings,
                   const Content& content) {
    for (const auto& wording : wordings) {
        std::string pattern = wording.pattern;
        RE2::GlobalReplace(&pattern, "#", R"((\\d+(?:\\.\\d+)?))");
        const RE2 expression(pattern);
        std::vector<re2::StringPiece> groups(expression.NumberOfCapturingGroups() + 1);
        if (!expression.Match(listed, 0, listed.size(), RE2::ANCHOR_BOTH, groups.data(),
                              static_cast<int>(groups.size()))) {
            continue;
        }
        groups.erase(groups.begin());
        std::erase_if(groups, [](const auto& group) { return group.empty(); });
        const Figures figures = wording.figuresOf(content);
        ASSERT_EQ(figures.size(), groups.size());
        for (size_t i = 0; i < figures.size(); ++i) {
            const std::string text(groups[i]);
            const size_t decimals = text.size() - std::min(text.find('.'), text.size() - 1) - 1;
            EXPECT_NEAR(figures[i], std::stod(text),
                        0.5 * std::pow(0.1, decimals) + 1e-14 * figures[i])
                << "figure " << i + 1 << " of: " << listed;
        }
        return;
    }
    ADD_FAILURE() << "no check for: " << listed;
}

TEST(Samples, GiveTheirListedFigures) {
    const std::string list = test::readFile(sample("SOURCES.tsv"));
    std::string_view lines = list;
    takeLine(lines);
    ASSERT_FALSE(lines.empty());
    while (!lines.empty()) {
        std::string name;
        std::string count;
        std::string spot;
        ASSERT_TRUE(RE2::FullMatch(takeLine(lines), R"(([^\t]+)\t.*\t([^\t]+)\t([^\t]*))", &name,
                                   &count, &spot));
        SCOPED_TRACE(name);
        Content content(name);
        if (name.starts_with("compare-llama-bench/")) {
            content.results.resize(content.runs.front().results.size()); // A row holds both sides.
        }
        expectFigures(count, countWordings(), content);
        expectFigures(spot, spotWordings(), content);
        if (std::string text; RE2::PartialMatch(spot, R"(first: (\w+\(\S+\)) = )", &text)) {
            EXPECT_EQ(content.first().key.caseText, parseCase(text).text());
            EXPECT_EQ(content.first().status, Status::Ok);
        }
        for (const opscope::Run& run : content.runs) {
            for (const auto& note : run.notes) {
                EXPECT_FALSE(note.starts_with("Line ")) << note;
            }
        }
    }
}

TEST(Samples, PairsMatchWhole) {
    for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
             {"tbo-sql/perf-cpu-fused-run-a.sql", "tbo-sql/perf-cpu-fused-run-b.sql"},
             {"tbo-console/perf-cpu-same-build-run1.txt",
              "tbo-console/perf-cpu-same-build-run2.txt"},
             {"llama-bench-csv/cpu-threads-utf16-before.csv",
              "llama-bench-csv/cpu-threads-utf16-after-kleidiai.csv"},
             {"llama-bench-jsonl/rocm-before-rocwmma.jsonl",
              "llama-bench-jsonl/rocm-after-tuned.jsonl"},
             {"nvbench/axes-ref.json", "nvbench/axes-cmp.json"}}) {
        const Content content(before);
        const auto comparison =
            compareRuns(oneSide(content.runs), oneSide(Content(after).runs), 0.03);
        EXPECT_EQ(comparison.cases.size(), content.timed()) << before;
    }
}

TEST(Samples, TheSummaryFindsTheLargeMatmulsOfOneGpu) {
    const auto findings =
        summarise(comparisonOf(Content("pasted/ops-before-after-two-gpus.txt").runs)).findings;
    EXPECT_TRUE(std::ranges::any_of(findings, [](const std::string& finding) {
        return RE2::PartialMatch(finding, R"(^B570: \d+ matmuls with n > \d+ are .*slower)");
    })) << testing::PrintToString(findings);
}

} // namespace
} // namespace opscope
