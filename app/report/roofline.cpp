#include "app/report/roofline.h"

#include "app/report/json_writer.h"
#include "app/report/sections.h"
#include "app/report/text.h"
#include "app/report/writers.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace opscope {
namespace {

using enum Column::Kind;

Table ceilingsTable(const Ceilings& ceilings) {
    Table table{{{"Ceiling"}, {"Rate", Number}, {"Unit"}}};
    for (const auto& [kibibytes, rate] : ceilings.bandwidths) {
        const bool isMemory = kibibytes == ceilings.bandwidths.rbegin()->first;
        table.rows.push_back({{isMemory ? "memory" : fmt::format("cache, {:.0f} KiB", kibibytes)},
                              {numberText(rate), rate},
                              {"GB/s"}});
    }
    for (const auto& [type, rate] : ceilings.gflops) {
        table.rows.push_back({{type}, {numberText(rate), rate}, {"GFLOPS"}});
    }
    return table;
}

void putPlace(Fields& fields, const RooflinePlace& place) {
    fields.number("ceiling_share", place.share);
    fields.text("bound", place.bound);
    fields.flag("above_ceiling", place.isAbove());
    fields.number("gflops", place.gflops);
    fields.number("flop_per_byte", place.flopPerByte);
}

void writeRooflineJson(std::ostream& stream, const Run& last, std::span<const RooflineRow> rows) {
    const Roofline roofline(last);
    JsonWriter json(stream);
    const auto putDevice = [&](const DeviceKey& device) {
        json.text("backend", device.first);
        json.number("threads", device.second);
    };
    json.id("run", last.id);
    json.objects("ceilings", devicesOf(rows), [&](const DeviceKey& device) {
        const Ceilings& ceilings = *roofline.of(device);
        putDevice(device);
        json.number("memory_gb_per_s", ceilings.bandwidths.rbegin()->second);
        json.objects("bandwidths", ceilings.bandwidths, [&](const auto& level) {
            json.number("from_kib", level.first);
            json.number("gb_per_s", level.second);
        });
        json.beginObject("gflops");
        for (const auto& [type, rate] : ceilings.gflops) {
            json.number(type, rate);
        }
        json.end();
    });
    json.objects("points", rows, [&](const RooflineRow& row) {
        json.text(row.loop ? "loop" : "case", row.name);
        putDevice(row.device);
        putPlace(json, row.place);
        if (row.before) {
            json.beginObject("before");
            putPlace(json, *row.before);
            json.end();
        }
    });
    json.end();
}

} // namespace

std::vector<RooflineRow> rooflineRows(const Run& run) {
    const Roofline roofline(run);
    std::vector<RooflineRow> rows;
    for (size_t i = 0; i < run.results.size(); ++i) {
        const ResultKey& key = run.results[i].key;
        if (const auto place = roofline.place(run.results[i])) {
            rows.push_back({.name = key.caseText,
                            .device = DeviceKey(key.backend, key.threads),
                            .place = *place,
                            .result = i});
        }
    }
    for (const LoopScaling& loop : analyseLoops(run.loops).loops) {
        for (const LoopPoint& point : loop.points) {
            if (const auto place = roofline.place(point.measured); place && !point.thin) {
                rows.push_back({.name = loop.title,
                                .device = DeviceKey("cpu", point.measured.threads),
                                .place = *place,
                                .loop = loop.loop});
            }
        }
    }
    return rows;
}

std::vector<RooflineRow> rooflineRows(const Comparison& comparison) {
    const Roofline before(comparison.before);
    std::vector<const CaseVerdict*> verdicts(comparison.after.results.size());
    for (const CaseVerdict& verdict : comparison.cases) {
        verdicts[verdict.after] = &verdict;
    }
    std::vector<RooflineRow> rows = rooflineRows(comparison.after);
    for (RooflineRow& row : rows) {
        if (const CaseVerdict* verdict = row.result ? verdicts[*row.result] : nullptr) {
            row.before = before.place(comparison.before.results[verdict->before]);
            row.verdict = verdict->verdict;
        }
    }
    return rows;
}

std::vector<DeviceKey> devicesOf(std::span<const RooflineRow> rows) {
    std::set<DeviceKey> devices;
    for (const RooflineRow& row : rows) {
        devices.insert(row.device);
    }
    return {devices.begin(), devices.end()};
}

Cell shareCell(const std::optional<RooflinePlace>& place) {
    if (!place) {
        return {};
    }
    return {percentText(100 * place->share) + (place->isAbove() ? " above" : ""),
            100 * place->share, place->isAbove() ? Tone::Bad : Tone::Plain};
}

TableSource rooflineTable(std::span<const RooflineRow> rows) {
    const auto cell = [rows](size_t index, size_t column) -> Cell {
        const RooflineRow& row = rows[index];
        switch (column) {
        case 0:
            return {row.name};
        case 1:
            return {deviceText(row.device)};
        case 2:
            return shareCell(row.before);
        case 3:
            return shareCell(row.place);
        case 4:
            return {row.place.bound};
        case 5:
            return {numberText(row.place.gflops), row.place.gflops};
        default:
            return {numberText(row.place.flopPerByte), row.place.flopPerByte};
        }
    };
    return {{{"Case or loop", Code},
             {"Device"},
             {"Before", Number, "Its share of the ceiling before the change"},
             {.title = "Of ceiling",
              .kind = Number,
              .help = "The least time that the device allows ÷ the time taken",
              .bar = true},
             {"Bound by", Text, "The ceiling that allows the least"},
             {"GFLOPS", Number},
             {"FLOP/byte", Number}},
            rows.size(),
            cell};
}

std::vector<std::string> rooflineFindings(std::span<const RooflineRow> rows) {
    const auto above = std::ranges::count_if(rows, &RooflinePlace::isAbove, &RooflineRow::place);
    if (above == 0) {
        return {};
    }
    return {fmt::format(
        "{} above the ceiling. Either work was skipped or served by a cache, or the machine "
        "was busy when its ceilings were measured: opscope roofline --measure does that again.",
        countText(above, "rate") + (above == 1 ? " is" : " are"))};
}

void writeRoofline(const Output& output, const Run& last, std::span<const RooflineRow> rows) {
    if (output.format == Format::Json) {
        writeRooflineJson(output.stream, last, rows);
        return;
    }
    if (output.format == Format::Csv) {
        writeDocument(output, {"", {Section{"", {tableOf(rooflineTable(rows))}}}});
        return;
    }
    const Roofline roofline(last);
    Document document{"Roofline of " + runName(last)};
    Sections sections(document, lengthFor(output));
    sections.addWarnings(rooflineFindings(rows));
    for (const DeviceKey& device : devicesOf(rows)) {
        sections.add({"Ceilings of " + deviceText(device), {ceilingsTable(*roofline.of(device))}});
        sections.addCharts("", {rooflineChart(*roofline.of(device), device, rows)});
        std::vector<size_t> own = allRows(rooflineTable(rows));
        std::erase_if(own, [&](size_t row) { return rows[row].device != device; });
        sections.addRows("Shares", without(rooflineTable(rows), {"Device"}), own,
                         Sections::Weight::Result);
    }
    writeDocument(output, document);
}

} // namespace opscope
