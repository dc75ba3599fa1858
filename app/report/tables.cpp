#include "app/report/tables.h"

#include "app/report/text.h"
#include "db/analysis/rates.h"
#include "db/analysis/scaling.h"

#include <algorithm>
#include <fmt/core.h>
#include <memory>

namespace opscope {
namespace {

using enum Column::Kind;

/// Keeps each column's title next to the code that fills it.
class SourceBuilder {
public:
    using CellAt = std::function<Cell(size_t row)>;

    void add(Column column, CellAt cell) {
        m_columns.push_back(std::move(column));
        m_cells.push_back(std::move(cell));
    }

    void addKey(const std::function<const ResultKey&(size_t row)>& keyAt) {
        add({"Case", Code, "The op and its parameters"},
            [=](size_t row) { return Cell{keyAt(row).caseText}; });
        add({"Backend", Text, "The device that ran it"},
            [=](size_t row) { return Cell{keyAt(row).backend}; });
        add({"Threads", Number, "CPU threads"},
            [=](size_t row) { return countCell(keyAt(row).threads); });
    }

    TableSource finish(size_t rows) {
        return {
            std::move(m_columns), rows,
            [cells = std::move(m_cells)](size_t row, size_t column) { return cells[column](row); }};
    }

private:
    std::vector<Column> m_columns;
    std::vector<CellAt> m_cells;
};

Cell numberCell(std::optional<double> value, std::string (*text)(std::optional<double>)) {
    return {text(value), value};
}

std::string twoPlaces(std::optional<double> value) {
    return value ? fmt::format("{:.2f}", *value) : "";
}

std::string secondsText(std::optional<double> seconds) {
    return seconds ? timeText(*seconds * 1e6) : "";
}

Cell errorCell(const Run& run, const Result& result) {
    if (!result.nmse && result.status == Status::Ok && run.origin == "measured") {
        return {"no reference", {}, Tone::Muted};
    }
    return numberCell(result.nmse, errorText);
}

/// For each result, its speed-up over the same case on the fewest threads.
std::vector<std::optional<double>> speedupsOf(const Run& run) {
    std::vector<std::optional<double>> speedups(run.results.size());
    for (const Sweep& sweep : sweepsOf(run)) {
        for (const SweepPoint& point : std::span(sweep.points).subspan(1)) {
            speedups[point.result] = point.speedup;
        }
    }
    return speedups;
}

} // namespace

Cell countCell(std::optional<int64_t> count) {
    return count ? Cell{std::to_string(*count), *count} : Cell{};
}

TableSource caseTable(const Comparison& comparison) {
    const Comparison* c = &comparison;
    const auto before = [c](size_t row) -> auto& {
        return c->before.results[c->cases[row].before];
    };
    const auto after = [c](size_t row) -> auto& { return c->after.results[c->cases[row].after]; };
    SourceBuilder table;
    table.addKey([=](size_t row) -> auto& { return after(row).key; });
    table.add({"Verdict", Text, "What the interval allows us to say"}, [=](size_t row) {
        const Verdict verdict = c->cases[row].verdict;
        return Cell{verdictText(verdict, c->tolerance), {}, toneOf(verdict)};
    });
    table.add({"Change", Number, "In time: positive is slower"}, [=](size_t row) {
        const CaseVerdict& verdict = c->cases[row];
        return Cell{changeText(verdict.ratio), verdict.ratio, toneOf(verdict.verdict)};
    });
    table.add({"Interval", Number, "The confidence interval of the change; sorts by width"},
              [=](size_t row) {
                  const auto& interval = c->cases[row].interval;
                  return interval ? Cell{intervalText(interval), interval->high / interval->low,
                                         Tone::Muted}
                                  : Cell{};
              });
    table.add({"Before", Number, "Time of one evaluation"},
              [=](size_t row) { return numberCell(before(row).timeUs, timeText); });
    table.add({"After", Number, "Time of one evaluation"},
              [=](size_t row) { return numberCell(after(row).timeUs, timeText); });
    table.add({"Note", Text, "What failed, or what would settle it", true},
              [=](size_t row) { return Cell{c->cases[row].reason}; });
    return table.finish(comparison.cases.size());
}

TableSource unmatchedTable(const Comparison& comparison) {
    const std::span unmatched(comparison.unmatched);
    SourceBuilder table;
    table.addKey([=](size_t row) -> auto& { return unmatched[row].key; });
    table.add({"Reason", Text, "Why there is nothing to compare"},
              [=](size_t row) { return Cell{unmatched[row].reason}; });
    return table.finish(unmatched.size());
}

TableSource resultTable(const Run& run) {
    const Run* r = &run;
    const auto speedups = std::make_shared<std::vector<std::optional<double>>>(speedupsOf(run));
    SourceBuilder table;
    const auto addRate = [&](Column column, std::optional<double> (*rate)(const Result&)) {
        table.add(std::move(column), [=](size_t row) {
            const auto value = rate(r->results[row]);
            return value > 0 ? numberCell(value, numberText) : Cell{};
        });
    };
    table.addKey([=](size_t row) -> auto& { return r->results[row].key; });
    table.add({"Status", Text, "Whether it ran and gave the right answer"}, [=](size_t row) {
        const Status status = r->results[row].status;
        return Cell{std::string(nameOf(status)), {}, toneOf(status)};
    });
    table.add({"Time", Number, "Of one evaluation"},
              [=](size_t row) { return numberCell(r->results[row].timeUs, timeText); });
    table.add({"Deviation", Number, "The standard deviation that the imported file gave"},
              [=](size_t row) { return numberCell(r->results[row].stddevUs, timeText); });
    addRate({"GFLOPS", Number, "Billions of floating-point operations a second"}, gflopsOf);
    addRate({"GB/s", Number, "Billions of bytes read and written a second"}, gigabytesPerSecondOf);
    addRate({"Tokens/s", Number, "Tokens a second"}, tokensPerSecondOf);
    table.add({"Speed-up", Number, "Over the same case on the fewest threads"},
              [=](size_t row) { return numberCell((*speedups)[row], factorText); });
    table.add({"NMSE", Number, "Normalised mean squared error against an independent reference"},
              [=](size_t row) { return errorCell(*r, r->results[row]); });
    table.add({"Note", Text, "Why it did not run, or what was wrong", true},
              [=](size_t row) { return Cell{r->results[row].reason}; });
    return table.finish(run.results.size());
}

TableSource loopTable(std::span<const Loop> loops, const LoopAnalysis& analysis, int threads) {
    const LoopAnalysis* a = &analysis;
    const auto record = [=](size_t row) -> auto& { return loops[a->loops[row].loop]; };
    SourceBuilder table;
    const auto addMeasured = [&](Column column, Cell (*cell)(const LoopPoint&)) {
        table.add(std::move(column), [=](size_t row) {
            const LoopPoint* point = a->loops[row].at(threads);
            Cell made = point ? cell(*point) : Cell{};
            made.tone = point && point->thin ? Tone::Muted : Tone::Plain;
            return made;
        });
    };
    table.add({"Loop", Code, "Its function, and its number in the profile"},
              [=](size_t row) { return Cell{a->loops[row].title}; });
    addMeasured({"Slowest", Number, "The slowest thread's time, which the program waits for"},
                [](auto& p) { return numberCell(p.measured.maxThreadSeconds, secondsText); });
    addMeasured({"Coverage", Number, "Share of all sampled time, without nested loops"},
                [](auto& p) { return numberCell(p.measured.coverage, percentText); });
    addMeasured({"Active", Number, "Threads that ran the loop"},
                [](auto& p) { return countCell(p.measured.activeThreads); });
    addMeasured({"Efficiency", Number, "Speed-up of the slowest thread ÷ the growth in threads"},
                [](auto& p) { return numberCell(p.efficiency, twoPlaces); });
    addMeasured({"Reported", Number, "The efficiency that the imported table gave"},
                [](auto& p) { return numberCell(p.measured.reportedEfficiency, twoPlaces); });
    addMeasured({"Imbalance", Number, "Slowest ÷ mean over all threads, idle ones too"},
                [](auto& p) { return numberCell(p.imbalance, factorText); });
    addMeasured({"GFLOPS", Number, "Its FLOPs over the slowest thread's time"},
                [](auto& p) { return numberCell(p.gflops, numberText); });
    table.add({"Vectorised", Number, "Share of the instructions that could be packed which are"},
              [=](size_t row) { return numberCell(record(row).vectorizationRatio, percentText); });
    table.add({"Remark", Text, "What to bear in mind about the row"}, [=](size_t row) {
        const LoopScaling& loop = a->loops[row];
        const LoopPoint* point = loop.at(threads);
        return !point                ? Cell{"did not run", {}, Tone::Muted}
               : loop.serial == true ? Cell{"serial", {}, Tone::Bad}
               : !loop.hasBaseline   ? Cell{"no baseline"}
               : point->thin         ? Cell{"few samples", {}, Tone::Muted}
                                     : Cell{};
    });
    table.add({"Level", Text, "Its place in the loop nest"},
              [=](size_t row) { return Cell{record(row).level}; });
    table.add({"Source", Text, "File and lines"},
              [=](size_t row) { return Cell{record(row).source}; });
    return table.finish(analysis.loops.size());
}

Table tableOf(const TableSource& source, std::span<const size_t> rows) {
    Table table{.rows = std::vector<std::vector<Cell>>(rows.size())};
    for (size_t column = 0; column < source.columns.size(); ++column) {
        if (std::ranges::all_of(
                rows, [&](size_t row) { return source.cell(row, column).text.empty(); })) {
            continue;
        }
        table.columns.push_back(source.columns[column]);
        for (size_t i = 0; i < rows.size(); ++i) {
            table.rows[i].push_back(source.cell(rows[i], column));
        }
    }
    return table;
}

TableSource without(TableSource source, std::vector<std::string> titles) {
    source.cell = [cell = std::move(source.cell), columns = source.columns,
                   titles = std::move(titles)](size_t row, size_t column) {
        return std::ranges::count(titles, columns[column].title) > 0 ? Cell{} : cell(row, column);
    };
    return source;
}

} // namespace opscope
