#include "app/report/variants.h"

#include "app/report/json_writer.h"
#include "app/report/sections.h"
#include "app/report/text.h"
#include "app/report/writers.h"
#include "db/analysis/case_text.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

using enum Column::Kind;

/// A loss below this is not worth a reader's attention.
constexpr double notableRatio = 1.02;

std::optional<double> timeOf(const Run& run, const Standing* standing) {
    return standing != nullptr ? run.results[standing->result].timeUs : std::nullopt;
}

Cell lossCell(const Run& run, const Standing& standing) {
    if (!standing.ratio) {
        return {std::string(nameOf(run.results[standing.result].status)), std::nullopt, Tone::Bad};
    }
    return {changeText(standing.ratio), standing.ratio,
            standing.ratio > notableRatio ? Tone::Bad : Tone::Muted};
}

void putDispatch(JsonWriter& json, const Run& run, const Race& race) {
    putKey(json, race.key);
    json.text("op", opOfCase(race.key.caseText));
    json.beginObject("params");
    forEachParameter(race.key.caseText, [&](std::string_view key, std::string_view value) {
        const auto number = numberInValue(value);
        number ? json.number(key, number) : json.text(key, value);
    });
    json.end();
    const Standing& usual = race.standings[race.ofDefault];
    json.text("variant", race.winner() != nullptr ? race.winner()->variant : "");
    json.number("time_us", timeOf(run, race.winner()));
    json.text("default", usual.variant);
    json.number("default_time_us", timeOf(run, &usual));
    json.number("default_ratio", usual.ratio);
    putInterval(json, race.defaultInterval);
    json.objects("variants", race.standings, [&](const Standing& standing) {
        const Result& result = run.results[standing.result];
        json.text("variant", standing.variant);
        json.text("status", nameOf(result.status));
        json.number("time_us", result.timeUs);
        json.number("ratio", standing.ratio);
        json.number("rounds", result.rounds.size());
        json.text("reason", result.reason);
    });
}

Table allStandings(const Run& run, std::span<const Race> races) {
    Table all{{{"case"},
               {"backend"},
               {"threads", Number},
               {"variant"},
               {"default"},
               {"status"},
               {"time_us", Number},
               {"ratio", Number},
               {"rounds", Number}}};
    for (const Race& race : races) {
        for (const Standing& standing : race.standings) {
            const Result& result = run.results[standing.result];
            all.rows.push_back({{race.key.caseText},
                                {race.key.backend},
                                countCell(race.key.threads),
                                {standing.variant},
                                {&standing == &race.standings[race.ofDefault] ? "yes" : "no"},
                                {std::string(nameOf(result.status))},
                                {numberText(result.timeUs), result.timeUs},
                                {numberText(standing.ratio), standing.ratio},
                                countCell(std::ssize(result.rounds))});
        }
    }
    return all;
}

Document variantsDocument(const Run& run, std::span<const Race> races, Length length) {
    Document document{fmt::format("Variants, run {}: {}", run.id, runName(run))};
    Sections sections(document, length);
    const SharedKey shared = sharedKeyOf(run.results);
    sections.add({"",
                  {Paragraph{countText(races.size(), "case") + shared.text},
                   Bullets{variantFindings(races)}}});
    sections.addWarnings(run.notes);
    std::map<Tone, std::vector<size_t>> rows;
    for (size_t i = 0; i < run.results.size(); ++i) {
        rows[toneOf(run.results[i].status)].push_back(i);
    }
    const TableSource results = without(resultTable(run), shared.columns);
    sections.addRows("Failed", results, rows[Tone::Bad], Sections::Weight::Lead);
    const TableSource winners = without(raceTable(run, races), shared.columns);
    sections.addRows("Winners", winners, allRows(winners), Sections::Weight::Result);
    if (!sections.brief() || races.size() == 1) {
        for (const Race& race : races) {
            sections.add({race.key.caseText, {standingsTable(run, race)}, races.size() > 1});
        }
    }
    sections.addRows("Not tuned", without(results, {"Status"}), rows[Tone::Muted],
                     Sections::Weight::Detail);
    return document;
}

std::vector<std::string> wordsOf(const ResultKey& key) {
    std::vector<std::string> words{std::string(opOfCase(key.caseText))};
    forEachParameter(key.caseText, [&](std::string_view name, std::string_view value) {
        words.push_back(fmt::format("{}={}", name, value));
    });
    words.push_back(key.backend);
    if (key.threads) {
        words.push_back(countText(*key.threads, "thread"));
    }
    return words;
}

} // namespace

HeatGrid variantGrid(const Run& run, std::span<const Race> races) {
    HeatGrid grid;
    std::map<std::string, size_t> columns;
    for (const VariantMean& each : variantMeans(races)) {
        columns[each.variant] = grid.columns.size();
        grid.columns.push_back(each.variant);
    }
    std::map<std::string, size_t> uses;
    for (const Race& race : races) {
        for (const std::string& word : wordsOf(race.key)) {
            ++uses[word];
        }
    }
    for (const Race& race : races) {
        std::string label;
        for (const std::string& word : wordsOf(race.key)) {
            label += uses[word] == races.size() ? "" : (label.empty() ? "" : " ") + word;
        }
        grid.rows.push_back(label.empty() ? race.key.caseText : label);
        auto& cells = grid.cells.emplace_back();
        for (const Standing& standing : race.standings) {
            cells[columns.at(standing.variant)] = {
                standing.ratio, &standing == race.winner(),
                &standing == &race.standings[race.ofDefault],
                fmt::format("{} with {}: {} {}", race.key.caseText, standing.variant,
                            timeText(timeOf(run, &standing)), lossCell(run, standing).text)};
        }
    }
    return grid;
}

TableSource raceTable(const Run& run, std::span<const Race> races) {
    const auto cell = [&run, races](size_t row, size_t column) -> Cell {
        const Race& race = races[row];
        const auto time = timeOf(run, race.winner());
        switch (column) {
        case 0:
            return {race.key.caseText};
        case 1:
            return {race.key.backend};
        case 2:
            return countCell(race.key.threads);
        case 3:
            return {race.winner() != nullptr ? race.winner()->variant : ""};
        case 4:
            return {timeText(time), time};
        case 5:
            return race.ofDefault == 0 && time ? Cell{"wins", 1.0, Tone::Muted}
                                               : lossCell(run, race.standings[race.ofDefault]);
        case 6:
            return {intervalText(race.defaultInterval), std::nullopt, Tone::Muted};
        default:
            return countCell(std::ssize(race.standings));
        }
    };
    return {{{"Case", Code},
             {"Backend"},
             {"Threads", Number},
             {"Winner", Code},
             {"Time", Number},
             {"Default", Number, "How much longer the plugin's own choice takes"},
             {"Interval", Number, "95%, but the winner was picked on the same samples"},
             {"Variants", Number}},
            races.size(),
            cell};
}

Table standingsTable(const Run& run, const Race& race) {
    Table table{
        {{"Variant", Code},
         {"Time", Number},
         {"Behind", Number, "How much longer it takes than the winner"},
         {"Rounds", Number, "A variant with few was dropped early, and its time is rougher"},
         {"Note"}}};
    for (size_t i = 0; i < race.standings.size(); ++i) {
        const Standing& standing = race.standings[i];
        const Result& result = run.results[standing.result];
        table.rows.push_back(
            {{standing.variant},
             {timeText(result.timeUs), result.timeUs},
             &standing == race.winner() ? Cell{"wins", 1.0, Tone::Good} : lossCell(run, standing),
             countCell(std::ssize(result.rounds)),
             {i == race.ofDefault && result.reason.empty() ? "default" : result.reason}});
    }
    return table;
}

std::vector<std::string> variantFindings(std::span<const Race> races) {
    std::vector<std::string> findings;
    const auto lossOf = [](const Race& race) {
        return race.standings[race.ofDefault].ratio.value_or(0);
    };
    const auto losing =
        std::ranges::count_if(races, [](double loss) { return loss > notableRatio; }, lossOf);
    if (losing > 0) {
        const Race& worst = *std::ranges::max_element(races, {}, lossOf);
        findings.push_back(fmt::format("The default loses over 2% in {} of {}: {} as a geometric "
                                       "mean, and {} at worst, in {}.",
                                       losing, countText(races.size(), "case"),
                                       changeText(meanDefaultRatio(races)),
                                       changeText(lossOf(worst)), worst.key.caseText));
    } else if (meanDefaultRatio(races)) {
        findings.emplace_back("Wherever the default ran, it is within 2% of the winner.");
    }
    auto means = variantMeans(races);
    std::erase_if(means, [&](const VariantMean& each) { return each.races < races.size(); });
    if (races.size() > 1 && !means.empty()) {
        const VariantMean best = std::ranges::min(means, {}, &VariantMean::ratio);
        findings.push_back(fmt::format("If one variant must serve all cases, {} loses least: {}.",
                                       best.variant, changeText(best.ratio)));
    }
    return findings;
}

void writeVariants(const Output& output, const Run& run) {
    const std::vector<Race> races = racesOf(run);
    if (output.format == Format::Json) {
        JsonWriter json(output.stream);
        json.id("run", run.id);
        json.text("label", run.label);
        json.text("build_hash", run.build.hash);
        json.facts("build", run.build.facts);
        json.number("default_ratio", meanDefaultRatio(races));
        json.objects("dispatch", races, [&](const Race& race) { putDispatch(json, run, race); });
        json.end();
    } else if (output.format == Format::Csv) {
        writeDocument(output, {"", {Section{"", {allStandings(run, races)}}}});
    } else if (output.format == Format::Junit) {
        writeRuns(output, {&run, 1});
    } else {
        writeDocument(output, variantsDocument(run, races, lengthFor(output)));
    }
}

} // namespace opscope
