#include "app/report/tables.h"

#include "app/report/roofline.h"
#include "app/report/table_builder.h"
#include "db/analysis/rates.h"
#include "db/analysis/scaling.h"

#include <algorithm>
#include <fmt/core.h>
#include <memory>
#include <numeric>

namespace opscope {
namespace {

using enum Column::Kind;

Cell errorCell(const Run& run, const Result& result) {
    if (!result.nmse && result.status == Status::Ok && run.origin == "measured") {
        return {"no reference", {}, Tone::Muted};
    }
    return numberCell(result.nmse, errorText);
}

/// For each result, its speed-up over the same case on the fewest threads.
std::vector<std::optional<double>> speedupsOf(const Run& run, std::span<const Sweep> sweeps) {
    std::vector<std::optional<double>> speedups(run.results.size());
    for (const Sweep& sweep : sweeps) {
        for (const SweepPoint& point : std::span(sweep.points).subspan(1)) {
            speedups[point.result] = point.speedup;
        }
    }
    return speedups;
}

/// Everything that describes a run, in the order in which it is shown.
std::vector<std::pair<std::string, std::string>> factsOf(const RunHeader& run) {
    std::vector<std::pair<std::string, std::string>> facts{{"source", run.build.source},
                                                           {"hash", run.build.hash},
                                                           {"origin", run.origin},
                                                           {"stored", run.createdAt}};
    for (const Facts* group : {&run.build.facts, &run.machine, &run.conditions, &run.observed}) {
        facts.insert(facts.end(), group->begin(), group->end());
    }
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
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
    table.addInterval([=](size_t row) { return c->cases[row].interval; });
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

TableSource resultTable(const Run& run) { return resultTable(run, sweepsOf(run)); }

TableSource resultTable(const Run& run, std::span<const Sweep> sweeps) {
    const Run* r = &run;
    const auto speedups =
        std::make_shared<std::vector<std::optional<double>>>(speedupsOf(run, sweeps));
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
    addRate(withBar({"GFLOPS", Number, "Billions of floating-point operations a second"}),
            gflopsOf);
    addRate(withBar({"GB/s", Number, "Billions of bytes read and written a second"}),
            gigabytesPerSecondOf);
    addRate(withBar({"Tokens/s", Number, "Tokens a second"}), tokensPerSecondOf);
    table.add(
        withBar({"Of ceiling", Number, "The least time that the device allows ÷ the time taken"}),
        [=, roofline = Roofline(run)](size_t row) {
            return shareCell(roofline.place(r->results[row]));
        });
    table.add({"Speed-up", Number, "Over the same case on the fewest threads"},
              [=](size_t row) { return numberCell((*speedups)[row], factorText); });
    table.add({"NMSE", Number, "Normalised mean squared error against an independent reference"},
              [=](size_t row) { return errorCell(*r, r->results[row]); });
    table.add({"Note", Text, "Why it did not run, or what was wrong", true},
              [=](size_t row) { return Cell{r->results[row].reason}; });
    return table.finish(run.results.size());
}

TableSource sweepTable(std::span<const Sweep> sweeps) {
    const auto last = [=](size_t row) -> auto& { return sweeps[row].points.back(); };
    const auto best = [=](size_t row) -> auto& { return sweeps[row].points[sweeps[row].best]; };
    SourceBuilder table;
    table.add({"Case", Code, "The op and its parameters"},
              [=](size_t row) { return Cell{sweeps[row].caseText}; });
    table.add({"Backend", Text, "The device that ran it"},
              [=](size_t row) { return Cell{sweeps[row].backend}; });
    table.add(sortOnly({"Range", Number, "The fewest and the most threads"}), [=](size_t row) {
        return Cell{fmt::format("{}–{}", sweeps[row].points.front().threads, last(row).threads),
                    last(row).threads};
    });
    table.add({"Speed-up", Number, "On the most threads, over the fewest"},
              [=](size_t row) { return numberCell(last(row).speedup, factorText); });
    table.add(withBar({"Efficiency", Number, "Speed-up ÷ the growth in threads"}),
              [=](size_t row) { return numberCell(last(row).efficiency, twoPlaces); });
    table.add({"Knee", Number, "The threads with the most speed-up × efficiency"},
              [=](size_t row) { return countCell(sweeps[row].points[sweeps[row].knee].threads); });
    table.add({"Best on", Number, "The fewest threads that are within 3% of the fastest"},
              [=](size_t row) { return countCell(best(row).threads); });
    table.add({"Best time", Number, "Of one evaluation"},
              [=](size_t row) { return numberCell(best(row).timeUs, timeText); });
    return table.finish(sweeps.size());
}

TableSource meansTable(std::span<const Group> groups) {
    const auto direction = [=](size_t row) {
        return groups[row].ratio > 1 ? Verdict::Slower : Verdict::Faster;
    };
    const auto tone = [=](size_t row) {
        return groups[row].changed ? toneOf(direction(row)) : Tone::Plain;
    };
    SourceBuilder table;
    table.add({"Group", Text, "All cases, an op, or an op and a type"},
              [=](size_t row) { return Cell{groups[row].name}; });
    table.add({"Backend", Text, "The device that ran them"},
              [=](size_t row) { return Cell{groups[row].backend}; });
    table.add({"Cases", Number, "How many ratios the mean is of"},
              [=](size_t row) { return countCell(groups[row].cases); });
    table.add({"Change", Number, "The geometric mean of the ratios of time"}, [=](size_t row) {
        return Cell{changeText(groups[row].ratio), groups[row].ratio, tone(row)};
    });
    table.addInterval([=](size_t row) { return groups[row].interval; });
    table.add({"Verdict", Text, "Given where the interval excludes no change"}, [=](size_t row) {
        return groups[row].changed ? Cell{std::string(nameOf(direction(row))), {}, tone(row)}
                                   : Cell{};
    });
    return table.finish(groups.size());
}

TableSource differenceTable(std::span<const Difference> differences) {
    SourceBuilder table;
    table.add({"Fact"}, [=](size_t row) { return Cell{differences[row].name}; });
    table.add({"Before"}, [=](size_t row) { return Cell{differences[row].before}; });
    table.add({"After"}, [=](size_t row) { return Cell{differences[row].after}; });
    return table.finish(differences.size());
}

Table factsTable(std::span<const RunHeader* const> runs) {
    Table table{{{"Fact"}}};
    std::map<std::string, size_t> rowOfFact;
    for (size_t i = 0; i < runs.size(); ++i) {
        table.columns.push_back({runs.size() == 1 ? "Value" : i == 0 ? "Before" : "After"});
        for (const auto& [name, value] : factsOf(*runs[i])) {
            const auto [row, isNew] = rowOfFact.try_emplace(name, table.rows.size());
            if (isNew) {
                table.rows.emplace_back(runs.size() + 1).front().text = name;
            }
            std::string& text = table.rows[row->second][i + 1].text;
            text += (text.empty() ? "" : "; ") + value;
        }
    }
    return table;
}

std::vector<size_t> allRows(const TableSource& source) {
    std::vector<size_t> rows(source.rows);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

Table tableOf(const TableSource& source) { return tableOf(source, allRows(source)); }

Table tableOf(const TableSource& source, std::span<const size_t> rows) {
    Table table{.rows = std::vector<std::vector<Cell>>(rows.size())};
    for (size_t column = 0; column < source.columns.size(); ++column) {
        if (source.columns[column].detail || std::ranges::all_of(rows, [&](size_t row) {
                return source.cell(row, column).text.empty();
            })) {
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
