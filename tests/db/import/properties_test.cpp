// Seeded properties that hold for every parser.

#include "db/analysis/rates.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <random>

namespace opscope {
namespace {

struct Layout {
    const char* name;
    std::string head;
    std::string row; ///< {0} tells rows apart, and {1} is the figure.
    std::string tail;
    double (*figureOf)(const Result&) = [](const Result& result) { return result.timeUs.value(); };
    bool survivesWrapping = false;
};

void PrintTo(const Layout& layout, std::ostream* stream) { *stream << layout.name; }

double tokenRate(const Result& result) { return tokensPerSecondOf(result).value(); }
double flopRate(const Result& result) { return gflopsOf(result).value(); }

std::vector<Layout> layouts() {
    const std::string params = "type_a=f16,type_b=f32,m=64,n={0},k=64,bs=[1,1]";
    return {
        {.name = "OpsConsole",
         .head = "Backend 1/1: CPU\n",
         .row =
             "  MUL_MAT(" + params + "):   12 runs - {1} us/run - 1.00 MFLOP/run - 2.00 GFLOPS\n",
         .survivesWrapping = true},
        {.name = "OpsSql",
         .row = "INSERT INTO t (op_name, op_params, time_us) VALUES ('MUL_MAT', '" + params +
                "', '{1}');\n",
         .survivesWrapping = true},
        {.name = "OpsCsv",
         .head = "\"op_name\",\"op_params\",\"time_us\"\n",
         .row = "\"MUL_MAT\",\"" + params + "\",\"{1}\"\n",
         .survivesWrapping = true},
        {"BenchMarkdown", "| model | size | test | t/s |\n| --- | --: | --: | --: |\n",
         "| tiny 1B | 1.00 GiB | pp{0} | {1} ± 0.50 |\n", "build: abc (1)\n", tokenRate, true},
        {"BenchRendered", "model size params ngl test t/s\n",
         "tiny 1B 1.00 GiB 1.00 B 9 pp{0} @ d8 {1} ± 0.50\n", "", tokenRate},
        {"BenchJson", "[\n", "{{\n\"n_prompt\": {0},\n\"n_gen\": 0,\n\"avg_ts\": {1}\n}},\n", "]\n",
         tokenRate},
        {"BenchJsonLines", "", "{{\"n_prompt\": {0}, \"n_gen\": 0, \"avg_ts\": {1}}}\n", "",
         tokenRate},
        {"Batched", "| PP | TG | B | S_PP t/s | S_TG t/s |\n|--|\n",
         "| {0} | 0 | 2 | {1} | nan |\n", "", tokenRate, true},
        {"VulkanLogger", "Vulkan Timings:\n", "MUL_MAT f16 m=64 n={0} k=64: 3 x {1} us\n",
         "Total time: 1 us.\n"},
        {"SideBySide", "| Case | GFLOPS |\n|--|--|\n", "| MUL_MAT(" + params + ") | {1} |\n", "",
         flopRate, true},
        {"GoogleJson", "{\"context\": {}, \"benchmarks\": [\n",
         "{{\"name\": \"b/{0}\", \"real_time\": {1}, \"time_unit\": \"us\"}},\n", "]}\n"},
        {"GoogleConsole", "Benchmark  Time  CPU  Iterations\n", "b/{0}   {1} us   1.0 us   100\n",
         ""},
        {"Nvbench", "{\"devices\": [], \"benchmarks\": [\n",
         "{{\"name\": \"b{0}\", \"states\": [{{\"device\": 0, \"summaries\": [{{\"tag\": "
         "\"nv/cold/time/gpu/mean\", "
         "\"data\": [{{\"name\": \"value\", \"value\": \"{1}e-6\"}}]}}]}}]}},\n",
         "]}\n"},
        {"Maqao", "loop_id;function_name;time_s_max;nb_threads\n", "{0};f;{1};2\n", ""},
        {"OwnCsv", "case,time_us,status\n", "c{0},{1},ok\n", ""},
        {"OwnJson", "{\"runs\": [{\"label\": \"x\", \"results\": [\n",
         "{{\"case\": \"c{0}\", \"time_us\": {1}}},\n", "]}]}\n"},
    };
}

std::string replaced(std::string_view text, char from, std::string_view to) {
    std::string result;
    for (const char& c : text) {
        result += c == from ? to : std::string_view(&c, 1);
    }
    return result;
}

/// Enough for text whose only other character is ±.
std::string asUtf16(std::string_view text) {
    std::string result = "\xFF\xFE";
    for (const char c : replaced(text, '\xC2', "")) {
        result.append({c, '\0'});
    }
    return result;
}

class Property : public testing::TestWithParam<Layout> {
protected:
    static constexpr int trials = 12;

    size_t below(size_t limit) { return m_random() % limit; }

    void generate() {
        figures.clear();
        rows.clear();
        for (size_t i = 0, count = 2 + below(4); i < count; ++i) {
            figures.push_back(static_cast<double>(1 + below(9'999'999)) / 100);
            rows.push_back(fmt::format(fmt::runtime(GetParam().row), i + 1,
                                       fmt::format("{:.2f}", figures.back())));
        }
    }

    std::string text(const std::string& between = {}) const {
        std::string whole = GetParam().head;
        for (const auto& row : rows) {
            whole.append(row).append(between);
        }
        return whole + GetParam().tail;
    }

    struct Reading {
        std::vector<double> figures;
        std::string complaints;
    };

    static Reading read(const std::string& bytes) {
        Reading reading;
        try {
            for (const opscope::Run& run : readResults(bytes, "generated")) {
                std::ranges::transform(run.results, std::back_inserter(reading.figures),
                                       GetParam().figureOf);
                for (const Loop& loop : run.loops) {
                    reading.figures.push_back(loop.byThreads.at(0).maxThreadSeconds.value());
                }
                for (const auto& note : run.notes) {
                    reading.complaints += note.starts_with("Line ") ? note : "";
                }
            }
        } catch (const InputError& error) {
            reading.complaints = error.what();
        }
        for (double& figure : reading.figures) {
            figure = std::round(figure * 1e4) / 1e4;
        }
        return reading;
    }

    void expectExact(const std::string& bytes) const {
        const Reading reading = read(bytes);
        EXPECT_EQ(reading.figures, figures) << bytes;
        EXPECT_EQ(reading.complaints, "") << bytes;
    }

    std::vector<double> figures;
    std::vector<std::string> rows;

private:
    std::mt19937 m_random{2024}; // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_P(Property, HowTextWasSavedChangesNothing) {
    for (int trial = 0; trial < trials; ++trial) {
        generate();
        const std::string plain = text();
        expectExact(plain);
        expectExact("\xEF\xBB\xBF" + replaced(plain, '\n', "\r"));
        expectExact(asUtf16(replaced(plain, '\n', "\r\n")));
        expectExact(replaced(plain, '\xC2', "")); // As Windows-1252.
        expectExact(replaced(plain, ' ', "\u00A0"));
        expectExact(replaced(plain, '\n', "\x1b[0m \n\n\x1b[1;34m"));
        expectExact("Here are my 2 runs, on a laptop.\n```\n" + plain + "```\nThanks!");
    }
}

TEST_P(Property, LogLinesBetweenRowsCostNoRow) {
    generate();
    EXPECT_EQ(read(text("ggml_init: found 2 devices, 16 GB | uma: 1; fp16: 0\n")).figures, figures);
}

TEST_P(Property, AWrappedRowIsReadOrReportedAndNeverMisread) {
    generate();
    const std::string whole = rows[1];
    // A break within the first words leaves no sign of a row.
    for (size_t at = 20; at + 1 < whole.size(); ++at) {
        rows[1] = whole.substr(0, at) + "\n" + whole.substr(at);
        const Reading reading = read(text());
        if (GetParam().survivesWrapping && whole[at] != '\xB1') {
            expectExact(text());
        } else if (reading.figures != figures) {
            EXPECT_NE(reading.complaints, "") << text();
        }
    }
}

TEST_P(Property, ACutLosesOnlyItsRowAndSaysSo) {
    generate();
    const std::string whole = text();
    const size_t end = whole.size() - GetParam().tail.size();
    const size_t start = end - rows.back().size();
    for (size_t at = start; at < end; ++at) {
        const Reading reading = read(whole.substr(0, at));
        if (reading.figures != figures) {
            EXPECT_EQ(reading.figures, std::vector(figures.begin(), figures.end() - 1))
                << whole.substr(0, at);
            EXPECT_TRUE(2 * (at - start) < end - start || !reading.complaints.empty())
                << whole.substr(0, at);
        }
    }
}

TEST_P(Property, DamageGivesResultsOrAnInputError) {
    constexpr std::string_view troublesome = "\"'|,;\t\n(){}[]:=\\ -.e09\xFF";
    for (int trial = 0; trial < 10 * trials; ++trial) {
        generate();
        std::string bytes = text();
        for (size_t edits = 1 + below(4); edits > 0; --edits) {
            bytes.replace(below(bytes.size()), below(4), below(3),
                          troublesome[below(troublesome.size())]);
        }
        try {
            for (const opscope::Run& run : readResults(bytes, "damaged")) {
                for (const Result& result : run.results) {
                    EXPECT_TRUE(std::isnormal(result.timeUs.value_or(1)) &&
                                result.timeUs.value_or(1) > 0)
                        << bytes;
                }
            }
        } catch (const InputError& error) {
            EXPECT_TRUE(std::string_view(error.what()).starts_with("cannot import 'damaged': "));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Formats, Property, testing::ValuesIn(layouts()),
                         testing::PrintToStringParamName());

} // namespace
} // namespace opscope
