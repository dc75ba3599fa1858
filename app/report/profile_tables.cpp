#include "app/report/profile_tables.h"

#include "app/report/table_builder.h"

#include <algorithm>

namespace opscope {
namespace {

using enum Column::Kind;

Cell rateCell(std::optional<double> rate) {
    return rate > 0 ? numberCell(rate, numberText) : Cell{};
}

Cell signedTimeCell(double seconds, Tone tone = Tone::Plain) {
    return {seconds == 0 ? "0" : (seconds < 0 ? "-" : "+") + secondsText(std::abs(seconds)),
            seconds, tone};
}

Cell remarkOn(const Loop& record, const LoopScaling& loop, int threads) {
    const LoopPoint* point = loop.at(threads);
    if (point == nullptr) {
        return {"did not run", {}, Tone::Muted};
    }
    if (loop.serial == true) {
        return {loop.speedupLimit ? "serial, limit " + factorText(loop.speedupLimit) : "serial",
                {},
                Tone::Bad};
    }
    return record.kind == row_kind::waiting ? Cell{"waiting"}
           : !loop.hasBaseline ? Cell{"no baseline", {}, point->thin ? Tone::Muted : Tone::Plain}
           : point->thin       ? Cell{"few samples", {}, Tone::Muted}
                               : Cell{};
}

} // namespace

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
    table.add(
        {"Loop", Code, "Its function and its number; without a number, the code outside loops"},
        [=](size_t row) { return Cell{a->loops[row].title}; });
    table.add({"Case", Code, "The case that ran it"},
              [=, several = profiledCases(loops).size() > 1](size_t row) {
                  return several ? Cell{record(row).caseText} : Cell{};
              });
    addMeasured(
        withBar({"Slowest", Number, "The slowest thread's time, which the program waits for"}),
        [](auto& p) { return numberCell(p.measured.maxThreadSeconds, secondsText); });
    addMeasured(withBar({"Coverage", Number, "Share of all sampled time, without nested loops"}),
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
                [](auto& p) { return rateCell(p.gflops); });
    addMeasured({"GMAC/s", Number, "Billions of integer multiply-adds a second"},
                [](auto& p) { return rateCell(p.gigaMultiplyAdds); });
    table.add({"Vectorised", Number, "Share of the instructions that could be packed which are"},
              [=](size_t row) { return numberCell(record(row).vectorizationRatio, percentText); });
    table.add({"Remark", Text, "What to bear in mind about the row"},
              [=](size_t row) { return remarkOn(record(row), a->loops[row], threads); });
    table.add(asDetail({"Level", Text, "Its place in the loop nest"}),
              [=](size_t row) { return Cell{record(row).level}; });
    table.add({"Source", Text, "File and lines"},
              [=](size_t row) { return Cell{record(row).source}; });
    table.add(asDetail({"Function", Code, "Its full name"}),
              [=](size_t row) { return Cell{record(row).function}; });
    table.add(
        asDetail({"Inlined", Code, "The inlined functions that hold it, the innermost first"}),
        [=](size_t row) { return Cell{record(row).inlined}; });
    table.add(asDetail({"Module", Text, "The program or library"}),
              [=](size_t row) { return Cell{record(row).module}; });
    addMeasured(asDetail({"Samples", Number, "Over all threads"}),
                [](auto& p) { return countCell(p.measured.samples); });
    addMeasured(asDetail({"Time", Number, "Coverage × the wall time"}),
                [](auto& p) { return numberCell(p.measured.seconds, secondsText); });
    addMeasured(asDetail({"Time with nested", Number, "The same, nested loops included"}),
                [](auto& p) { return numberCell(p.measured.inclusiveSeconds, secondsText); });
    addMeasured(
        asDetail({"Slowest with nested", Number, "The slowest thread's, nested loops included"}),
        [](auto& p) { return numberCell(p.measured.maxThreadInclusiveSeconds, secondsText); });
    addMeasured(asDetail({"Load balance", Number, "Slowest ÷ mean over the active threads only"}),
                [](auto& p) { return numberCell(p.measured.balanceSpeedup, factorText); });
    addMeasured(
        asDetail({"Potential", Number, "The share of time that an efficiency of 1 would save"}),
        [](auto& p) { return numberCell(p.potentialSpeedup, percentText); });
    addMeasured(
        asDetail({"Mean efficiency", Number, "As MAQAO defines it, which flatters serial loops"}),
        [](auto& p) { return numberCell(p.meanEfficiency, twoPlaces); });
    addMeasured(
        asDetail({"GB/s", Number, "Loaded and stored at moving addresses, from any cache level"}),
        [](auto& p) { return rateCell(p.gigabytesPerSecond); });
    addMeasured(asDetail({"Speed-up", Number, "Of the slowest thread, over the fewest threads"}),
                [](auto& p) { return numberCell(p.speedup, factorText); });
    addMeasured(asDetail({"With nested", Number, "Coverage, nested loops included"}),
                [](auto& p) { return numberCell(p.measured.inclusiveCoverage, percentText); });
    addMeasured(asDetail({"Of wall", Number, "The slowest thread's time as a share of wall time"}),
                [](auto& p) { return numberCell(p.measured.maxThreadShareOfWall, percentText); });
    addMeasured(asDetail({"Reported GFLOPS", Number, "As the imported table gave them"}),
                [](auto& p) { return numberCell(p.measured.reportedGflops, numberText); });
    const auto addStatic = [&](const char* title, const char* help,
                               std::optional<double> Loop::* member,
                               std::string (*text)(std::optional<double>)) {
        table.add(asDetail({title, Number, help}),
                  [=](size_t row) { return numberCell(record(row).*member, text); });
    };
    addStatic("Vector use", "Bits used ÷ the widest register", &Loop::vectorLengthUse, percentText);
    addStatic("If no scalar integer", "Modelled speed-up, with data in L1",
              &Loop::speedupIfNoScalarInteger, factorText);
    addStatic("If FP vectorised", "Modelled speed-up, with data in L1",
              &Loop::speedupIfFpVectorized, factorText);
    addStatic("If fully vectorised", "Modelled speed-up, with data in L1",
              &Loop::speedupIfFullyVectorized, factorText);
    addStatic("Stride 0", "Memory streams at a fixed address", &Loop::stride0, twoPlaces);
    addStatic("Stride 1", "Contiguous memory streams", &Loop::stride1, twoPlaces);
    addStatic("Stride n", "Memory streams with a constant step", &Loop::strideN, twoPlaces);
    addStatic("Stride unknown", "Unresolved memory streams", &Loop::strideUnknown, twoPlaces);
    addStatic("Indirect", "Memory streams indexed by loaded data", &Loop::strideIndirect,
              twoPlaces);
    addStatic("Access efficiency", "A score of the strides", &Loop::arrayAccessEfficiency,
              percentText);
    return table.finish(analysis.loops.size());
}

TableSource threadCountTable(std::span<const ProfilePoint> runs) {
    const auto sweep = sweepOf("", runs);
    SourceBuilder table;
    const auto addScaling = [&](Column column,
                                std::function<Cell(const SweepPoint&, size_t)> cell) {
        table.add(std::move(column), [=, cell = std::move(cell)](size_t row) {
            const bool isWhole = sweep && sweep->points.size() == runs.size();
            return isWhole ? cell(sweep->points[row], row) : Cell{};
        });
    };
    table.add({"Threads", Number, "CPU threads"},
              [=](size_t row) { return countCell(runs[row].threads); });
    table.add({"Wall time", Number, "Of the program, or of one evaluation of each case"},
              [=](size_t row) { return numberCell(runs[row].wallSeconds, secondsText); });
    addScaling({"Speed-up", Number, "Over the fewest threads"},
               [](auto& point, size_t) { return numberCell(point.speedup, factorText); });
    addScaling(withBar({"Efficiency", Number, "Speed-up ÷ the growth in threads"}),
               [](auto& point, size_t) { return numberCell(point.efficiency, twoPlaces); });
    table.add(withBar({"Waiting", Number, "Share of all threads' time"}), [=](size_t row) {
        const auto& split = runs[row].split;
        return split ? numberCell(100 * (1 - split->work / split->total()), percentText) : Cell{};
    });
    table.add({"In these loops", Number, "Share of the sampled time"}, [=](size_t row) {
        return runs[row].split ? Cell{} : numberCell(runs[row].explained, percentText);
    });
    addScaling({"Remark", Text,
                "The knee has the most speed-up × efficiency, and the best is the "
                "fewest threads within 3% of the fastest"},
               [=](auto&, size_t row) {
                   const bool isKnee =
                       row == sweep->knee && runs.size() > 2 && row + 1 < runs.size();
                   return Cell{row == sweep->best ? (isKnee ? "knee, best" : "best")
                               : isKnee           ? "knee"
                                                  : ""};
               });
    return table.finish(runs.size());
}

Table gapTable(std::span<const ScalingGap> gaps) {
    Table table{{{"From", Number, "Threads"},
                 {"To", Number, "Threads"},
                 {"Ideal", Number, "The time on the fewer threads, scaled"},
                 {"Gap", Number, "The time beyond that"},
                 withBar({"Serial", Number, "Waiting while one thread works alone"}),
                 withBar({"Imbalance", Number, "Waiting for threads that have more work"}),
                 withBar({"Barriers", Number, "All other waiting"}),
                 withBar({"Slower loops", Number, "The same work taking longer"})}};
    for (const auto& [from, to, ideal, excess] : gaps) {
        table.rows.push_back({countCell(from), countCell(to), numberCell(ideal, secondsText),
                              signedTimeCell(excess.total()), signedTimeCell(excess.serial),
                              signedTimeCell(excess.imbalance), signedTimeCell(excess.barriers),
                              signedTimeCell(excess.work)});
    }
    return table;
}

TableSource diffTable(const Comparison& comparison, const ProfileDiff& diff) {
    const std::span rows(diff.rows);
    const auto loopOf = [c = &comparison, rows](size_t row, bool isAfter) -> const Loop* {
        const auto index = isAfter ? rows[row].after : rows[row].before;
        return index ? &(isAfter ? c->after : c->before).loops[*index] : nullptr;
    };
    const auto tone = [=](size_t row) {
        return !rows[row].isClear ? Tone::Muted : rows[row].change() > 0 ? Tone::Bad : Tone::Good;
    };
    SourceBuilder table;
    table.add({"Loop", Code, "Matched across the builds by function and source"},
              [=](size_t row) { return Cell{rows[row].title}; });
    for (const bool isAfter : {false, true}) {
        table.add(
            withBar({isAfter ? "After" : "Before", Number, "Its part of one evaluation"}),
            [=](size_t row) {
                const double seconds = isAfter ? rows[row].afterSeconds : rows[row].beforeSeconds;
                return loopOf(row, isAfter) != nullptr ? numberCell(seconds, secondsText) : Cell{};
            });
    }
    table.add({"Change", Number, "Grey where chance in sampling could explain it"},
              [=](size_t row) { return signedTimeCell(rows[row].change(), tone(row)); });
    table.add(withBar({"Of the difference", Number, "These add up to 100%"}),
              [=, whole = diff.change](size_t row) {
                  const double share = 100 * rows[row].change() / whole;
                  return whole == 0 ? Cell{} : Cell{percentText(share), share, tone(row)};
              });
    for (const bool isAfter : {false, true}) {
        table.add({isAfter ? "Width after" : "Width before", Number, "Its use of the vector width"},
                  [=](size_t row) {
                      const Loop* loop = loopOf(row, isAfter);
                      return loop != nullptr ? numberCell(loop->vectorLengthUse, percentText)
                                             : Cell{};
                  });
    }
    table.add({"Remark", Text, "What to bear in mind about the row"}, [=](size_t row) {
        return Cell{!rows[row].isClear  ? "within noise"
                    : !rows[row].before ? "new"
                    : !rows[row].after  ? "gone"
                                        : "",
                    {},
                    tone(row)};
    });
    table.add({"Source", Text, "File and lines"},
              [=](size_t row) { return Cell{loopOf(row, rows[row].after.has_value())->source}; });
    return table.finish(rows.size());
}

TableSource codeTable(std::span<const CodeLine> lines) {
    double samples = 0;
    for (const CodeLine& line : lines) {
        samples += line.samples;
    }
    SourceBuilder table;
    table.add({"Place", Text, "File and line, or the address in the module"},
              [=](size_t row) { return Cell{lines[row].place, {}, Tone::Muted}; });
    table.add(withBar({"Cost", Number,
                       "Share of the loop's samples. They land just after a slow instruction"}),
              [=](size_t row) {
                  return lines[row].samples > 0
                             ? numberCell(100 * lines[row].samples / samples, percentText)
                             : Cell{};
              });
    table.add({"Code", Code, "As it was when the profile was taken"},
              [=](size_t row) { return Cell{lines[row].text}; });
    table.add({"Source", Text, "Its line, then where that was inlined"},
              [=](size_t row) { return Cell{lines[row].source, {}, Tone::Muted}; });
    return table.finish(lines.size());
}

} // namespace opscope
