#include "app/report/sections.h"

#include "app/report/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

size_t rowsToShow(size_t rows, Length length, Sections::Weight weight) {
    if (length != Length::Brief) {
        return length == Length::Full ? rows : std::min<size_t>(rows, 5000);
    }
    if (weight == Sections::Weight::Result) {
        return rows <= 1000 ? rows : 100;
    }
    if (weight == Sections::Weight::Lead) {
        return rows <= 40 ? rows : 30;
    }
    return rows <= 30 ? rows : 0;
}

} // namespace

void Sections::add(Section section) {
    std::erase_if(section.blocks, [](const Block& block) {
        const auto* bullets = std::get_if<Bullets>(&block);
        const auto* table = std::get_if<Table>(&block);
        return (bullets && bullets->items.empty()) || (table && table->rows.empty());
    });
    if (!section.blocks.empty()) {
        m_document.sections.push_back(std::move(section));
    }
}

void Sections::addRows(std::string_view title, const TableSource& source,
                       std::span<const size_t> rows, Weight weight) {
    const size_t shown = rowsToShow(rows.size(), m_length, weight);
    Section section{.title = fmt::format("{} ({})", title, rows.size()),
                    .folded = weight == Weight::Detail};
    section.blocks.emplace_back(tableOf(source, rows.first(shown)));
    if (shown < rows.size()) {
        section.blocks.emplace_back(
            Paragraph{fmt::format("{}: --all lists them.",
                                  countText(rows.size() - shown, shown > 0 ? "more row" : "row")),
                      Tone::Muted});
    }
    add(std::move(section));
}

void Sections::addWarnings(std::span<const std::string> warnings) {
    add({"Warnings", {Bullets{{warnings.begin(), warnings.end()}}}});
}

void Sections::addCharts(std::string title, std::vector<Chart> charts, bool folded) {
    std::map<std::string, int> uses;
    for (const Chart* chart : chartsOf(m_document)) {
        ++uses[chart->name.substr(0, chart->name.find_first_of("0123456789") - 1)];
    }
    Section section{.title = std::move(title), .folded = folded};
    for (Chart& chart : charts) {
        if (chart.series.empty()) {
            continue;
        }
        if (const int use = ++uses[chart.name]; use > 1) {
            chart.name += fmt::format("-{}", use);
        }
        section.blocks.emplace_back(std::move(chart));
    }
    add(std::move(section));
}

void Sections::addConditions(std::vector<const RunHeader*> runs) {
    add({"Build, machine and conditions", {factsTable(runs)}, true});
}

SharedKey sharedKeyOf(std::span<const Result> results) {
    SharedKey shared;
    if (results.empty()) {
        return shared;
    }
    const ResultKey& first = results.front().key;
    if (!first.backend.empty() && std::ranges::all_of(results, [&](auto& each) {
            return each.key.backend == first.backend;
        })) {
        shared.columns.emplace_back("Backend");
        shared.text += " on " + first.backend;
    }
    if (first.threads && std::ranges::all_of(results, [&](auto& each) {
            return each.key.threads == first.threads;
        })) {
        shared.columns.emplace_back("Threads");
        shared.text += " with " + countText(*first.threads, "thread");
    }
    return shared;
}

std::vector<const Chart*> chartsOf(const Document& document) {
    std::vector<const Chart*> charts;
    for (const Section& section : document.sections) {
        for (const Block& block : section.blocks) {
            if (const auto* chart = std::get_if<Chart>(&block)) {
                charts.push_back(chart);
            }
        }
    }
    return charts;
}

} // namespace opscope
