// llama-bench, in all of its layouts.

#include "db/import/formats/model_tests.h"
#include "db/import/reader.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <re2/re2.h>
#include <utility>

namespace opscope {
namespace {

/// Every column that is read by name, or that only restates others.
constexpr std::string_view knownColumns =
    "build_commit build_number cpu_info gpu_info backend backends model model_type model_filename "
    "size model_size params model_n_params threads n_threads test n_prompt n_gen n_depth test_time "
    "t_s avg_ns stddev_ns avg_ts stddev_ts samples_ns samples_ts "
    "cuda vulkan kompute opencl metal sycl rpc gpu_blas blas";

struct Rate {
    double mean = 0;
    std::optional<double> deviation;
};

/// `108.28 ± 1.11`, whatever has become of the sign.
Rate rateIn(const Row& row) {
    if (row.columns.has("avg_ts")) {
        return {row["avg_ts"].positive(), row["stddev_ts"].number()};
    }
    constexpr std::string_view numeric = "0123456789.,";
    const Field cell = row["t_s"];
    Field mean = cell;
    Field deviation = cell;
    mean.text = cell.text.substr(0, cell.text.find_first_not_of(numeric));
    deviation.text = cell.text.substr(cell.text.find_last_not_of(numeric) + 1);
    const auto sign = trimmed(stripped(cell.text, numeric));
    if (!mean.text.empty() && !sign.empty() && !hasDigit(sign) &&
        !isAmong(lowerCase(sign), "e e+ e-")) {
        return {mean.positive(), deviation.number()};
    }
    if (row.columns.delimiter() == ' ') {
        cell.refuse("a mean with its deviation"); // It may be cut off within the number.
    }
    return {cell.positive()};
}

class LlamaBenchReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return columns.has("n_prompt", "n_gen") || columns.has("test", "t_s");
    }

    std::vector<std::string_view> titlesIn(std::span<const std::string_view> words) const override {
        return columnName(words.front()) == "model" && words.back() == "t/s"
                   ? std::vector(words.begin(), words.end())
                   : std::vector<std::string_view>();
    }

    bool readLine(std::string_view line, size_t /*number*/) override {
        static const RE2 trailer(R"(\s*build: (\S+) \((\d+)\)\s*)");
        static const RE2 command(R"(llama-bench(\.exe)?"? +-)");
        static const RE2 repetitions(R"( (?:-r|--repetitions) (\d+))");
        static const RE2 strayRow(R"(\d [GM]iB\b.*\b(pp|tg) ?\d+\b.*\d\.\d\d)");
        std::string commit;
        std::string number;
        if (RE2::FullMatch(line, trailer, &commit, &number)) {
            if (Run* run = std::exchange(m_run, nullptr)) {
                describeBuild(*run, commit, number);
            }
            m_runs.markBreak();
            return true;
        }
        if (RE2::PartialMatch(line, command)) {
            int count = 0;
            m_repetitions = RE2::PartialMatch(line, repetitions, &count) && count > 0
                                ? std::optional(count)
                                : std::nullopt;
            return true;
        }
        if (!m_hasTable && RE2::PartialMatch(line, strayRow)) {
            throw BadRow("it looks like a row of llama-bench, but has no header above it");
        }
        return false;
    }

private:
    static void describeBuild(Run& run, std::string_view commit, std::string_view number) {
        addFact(run.build.facts, "commit", commit == "unknown" ? "" : commit);
        addFact(run.build.facts, "build number", number == "0" ? "" : number);
    }

    void prepare(const Columns& columns) override {
        m_hasTable = true;
        m_settings = ModelSettings(columns);
        m_otherColumns.clear();
        for (size_t i = 0; i < columns.size(); ++i) {
            const auto& name = columns.name(i);
            if (!name.empty() && !isAmong(name, knownColumns) && !ModelSettings::isSetting(name)) {
                m_otherColumns.push_back(i);
            }
        }
    }

    void readRow(const Row& row) override {
        Result result = m_settings.resultOf(row);
        const Rate rate = rateIn(row);
        setTokenRate(result, rate.mean);
        // One repetition prints a deviation of zero.
        if (rate.deviation > 0) {
            result.stddevUs = *result.timeUs * *rate.deviation / rate.mean;
        }
        result.sampleCount = m_repetitions;
        if (const auto& samples = row.nested("samples_ns").children; !samples.empty()) {
            auto& times = result.rounds.emplace_back().timesUs;
            for (const JsonValue& sample : samples) {
                times.push_back(Field{"samples_ns", sample.text}.positive() / 1e3);
            }
            result.sampleCount = static_cast<int>(times.size());
        }
        for (const size_t column : m_otherColumns) {
            addFact(result.facts, row.columns.name(column), row.cells[column]);
        }
        const bool assumesCount = result.stddevUs && !result.sampleCount;

        m_run = &m_runs.add("llama-bench", row["build_commit"].text, std::move(result));
        describeBuild(*m_run, row["build_commit"].text, row["build_number"].text);
        addFact(m_run->machine, "cpu", row["cpu_info"].text);
        addFact(m_run->machine, "gpu", row["gpu_info"].text);
        const auto path = row["model_filename"].text;
        addFact(m_run->conditions, "model file", path.substr(path.find_last_of("/\\") + 1));
        if (!m_run->observed.contains("measured at")) {
            addFact(m_run->observed, "measured at", row["test_time"].text);
        }
        if (assumesCount) {
            addNote(*m_run, "The file does not say how many repetitions its deviations cover; "
                            "verdicts assume llama-bench's default of 5.");
        }
    }

    ModelSettings m_settings;
    std::vector<size_t> m_otherColumns;
    bool m_hasTable = false;
    std::optional<int> m_repetitions; ///< From a command line in the paste.
    Run* m_run = nullptr;             ///< The one that a trailer would describe.
};

} // namespace

std::unique_ptr<Reader> makeLlamaBenchReader(RunBuilder& runs) {
    return std::make_unique<LlamaBenchReader>(runs);
}

} // namespace opscope
