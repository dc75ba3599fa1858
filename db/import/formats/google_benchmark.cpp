// Google Benchmark's JSON, CSV and console output.

#include "db/import/reader.h"
#include "db/import/text/cleaning.h"

#include <array>
#include <numeric>
#include <re2/re2.h>
#include <unordered_map>
#include <utility>

namespace opscope {
namespace {

constexpr std::string_view origin = "Google Benchmark";

double microsecondsIn(const Field& unit) {
    static const std::map<std::string_view, double> units{
        {"", 1e-3}, {"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
    const auto found = units.find(unit.text);
    if (found == units.end()) {
        unit.refuse("ns, us, ms or s");
    }
    return found->second;
}

/// Splits `name_mean` into its parts. The second is empty for a repetition.
std::pair<std::string_view, std::string_view> nameAndAggregateOf(const Row& row) {
    const auto name = row["name"].text;
    if (row.columns.has("run_name", "run_type")) {
        return {row["run_name"].text, row["aggregate_name"].text};
    }
    const size_t last = name.rfind('_');
    if (last != std::string_view::npos &&
        isAmong(name.substr(last + 1), "mean median stddev cv BigO RMS")) {
        return {name.substr(0, last), name.substr(last + 1)};
    }
    return {name, {}};
}

class GoogleBenchmarkReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return columns.has("context", "benchmarks") || columns.has("name", "real_time") ||
               columns.has("name", "iterations") || columns.has("name", "big_o") ||
               columns.has("name", "rms");
    }

    bool readLine(std::string_view line, size_t /*number*/) override {
        static const RE2 header(R"(Benchmark +Time +CPU +Iterations.*)");
        static const RE2 row(R"((\S.*?) +([\d.e+]+) (ns|us|ms|s) +[\d.e+]+ (?:ns|us|ms|s) +\d+.*)");
        static const RE2 rowStart(R"(\S+  +\d.*)");
        if (RE2::FullMatch(line, header)) {
            m_isInConsoleTable = true;
            finishBenchmarks();
            m_runs.markBreak();
            return true;
        }
        static const RE2 failure(R"((\S.*?) +(ERROR OCCURRED|SKIPPED): '(.*)'\s*)");
        std::array<std::string, 3> parts;
        if (contains(line, ": '") &&
            RE2::FullMatch(line, failure, parts.data(), &parts[1], &parts[2])) {
            Result& result = benchmark(parts[0], std::nullopt);
            result.status = parts[1] == "SKIPPED" ? Status::Unsupported : Status::Crashed;
            result.reason = parts[2];
            return true;
        }
        JsonValue record{.children = {{"name"}, {"real_time"}, {"time_unit"}}};
        auto& fields = record.children;
        if (!contains(line, "s ") ||
            !RE2::FullMatch(line, row, &fields[0].text, &fields[1].text, &fields[2].text)) {
            if (m_isInConsoleTable && RE2::FullMatch(line, rowStart) && !contains(line, "%") &&
                !contains(line, "_BigO ")) {
                throw BadRow("the row is cut off");
            }
            return false;
        }
        readRow(m_consoleRows.rowOf(record));
        return true;
    }

    void endSection() override {
        finishBenchmarks();
        m_isInConsoleTable = false;
    }

private:
    void readRow(const Row& row) override {
        if (row.columns.has("context")) {
            readContext(row.nested("context"));
            return;
        }
        if (row.object == nullptr &&
            std::exchange(m_header, row.columns.serial()) != row.columns.serial()) {
            finishBenchmarks();
            m_runs.markBreak();
        }
        const auto [name, aggregate] = nameAndAggregateOf(row);
        if (name.empty()) {
            row["name"].refuse("a name");
        }
        // The others can be worked out from the repetitions, or are not times.
        if (!aggregate.empty() && !isAmong(aggregate, "mean stddev")) {
            return;
        }
        const double unit = microsecondsIn(row["time_unit"]);
        const auto result = [&, key = name]() -> Result& {
            return benchmark(key, row["threads"].count());
        };
        if (row["error_occurred"].flag() == true) {
            result().status = Status::Crashed;
            result().reason = row["error_message"].text;
        } else if (row["skipped"].flag() == true) {
            result().status = Status::Unsupported;
            result().reason = row["skip_message"].text;
        } else if (aggregate.empty()) {
            const double time = row["real_time"].positive() * unit;
            result().rounds.resize(1);
            result().rounds[0].timesUs.push_back(time);
        } else if (aggregate == "mean") {
            const double time = row["real_time"].positive() * unit;
            const auto repetitions = row["repetitions"].count();
            result().timeUs = time;
            result().sampleCount = repetitions;
        } else if (const auto deviation = row["real_time"].number(); deviation > 0) {
            result().stddevUs = *deviation * unit;
        }
    }

    /// Repetitions may be interleaved with those of other benchmarks.
    Result& benchmark(std::string_view name, std::optional<int> threads) {
        constexpr size_t mostOpen = 20'000;
        const std::string key(name);
        if (m_open.size() == mostOpen && !m_places.contains(key)) {
            finishBenchmarks();
        }
        const auto [place, isNew] = m_places.try_emplace(key, m_open.size());
        if (isNew) {
            m_open.push_back({.key = {key, {}, threads}});
            m_runs.runOf(origin); // It counts as progress.
        }
        return m_open[place->second];
    }

    void finishBenchmarks() {
        for (Result& result : m_open) {
            if (!result.rounds.empty()) {
                const auto& times = result.rounds[0].timesUs;
                result.sampleCount = static_cast<int>(times.size());
                result.timeUs = std::reduce(times.begin(), times.end()) / *result.sampleCount;
            }
            m_runs.add(origin, {}, std::move(result));
        }
        m_open.clear();
        m_places.clear();
    }

    void readContext(const JsonValue& context) {
        finishBenchmarks();
        Run& run = m_runs.runOf(origin);
        addFact(run.machine, "host", context["host_name"].text);
        addFact(run.machine, "cpus", context["num_cpus"].text);
        addFact(run.build.facts, "program", context["executable"].text);
        addFact(run.observed, "measured at", context["date"].text);
        if (context["cpu_scaling_enabled"].text == "1") {
            addNote(run, "CPU frequency scaling was on, which adds noise.");
        }
        m_runs.markBreak();
    }

    std::vector<Result> m_open;
    std::unordered_map<std::string, size_t> m_places;
    ObjectRows m_consoleRows;
    size_t m_header = 0;
    bool m_isInConsoleTable = false;
};

} // namespace

std::unique_ptr<Reader> makeGoogleBenchmarkReader(RunBuilder& runs) {
    return std::make_unique<GoogleBenchmarkReader>(runs);
}

} // namespace opscope
