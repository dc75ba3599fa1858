#include "app/report/machines.h"

#include "app/report/json_writer.h"
#include "app/report/sections.h"
#include "app/report/table_source.h"
#include "app/report/text.h"
#include "app/report/writers.h"

#include <fmt/core.h>

namespace opscope {
namespace {

using enum Column::Kind;

/// Short, since it heads a column; its number leads to the rest.
std::string titleOf(const Machines& machines, size_t column) {
    const DeviceColumn& device = machines.devices[column];
    return fmt::format("{}: {} {}", column + 1,
                       elided(device.host.empty() ? device.hardware : device.host, 14),
                       device.backend);
}

Cell verdictCell(const std::optional<CaseVerdict>& verdict) {
    if (!verdict) {
        return {};
    }
    const auto change = changeText(verdict->ratio);
    return {change + (change.empty() ? "" : " ") + std::string(nameOf(verdict->verdict)),
            verdict->ratio, toneOf(verdict->verdict)};
}

void putMachines(JsonWriter& json, const Machines& machines) {
    json.text("before", machines.before);
    json.text("after", machines.after);
    json.objects("devices", machines.devices, [&](const DeviceColumn& device) {
        json.text("host", device.host);
        json.text("hardware", device.hardware);
        json.text("backend", device.backend);
        json.number("threads", device.threads);
        json.id("comparison", device.comparison);
        json.number("mean_ratio", device.meanRatio);
        json.text("prediction", device.prediction);
    });
    json.objects("cases", machines.cases, [&](const CaseAcrossDevices& row) {
        json.text("case", row.caseText);
        json.objects("by_device", row.verdicts, [&](const std::optional<CaseVerdict>& verdict) {
            json.text("verdict", verdict ? nameOf(verdict->verdict) : "");
            json.number("ratio", verdict ? verdict->ratio : std::nullopt);
            putInterval(json, verdict ? verdict->interval : std::nullopt);
        });
    });
    json.end();
}

} // namespace

Table devicesTable(const Machines& machines) {
    constexpr std::array counted{
        std::pair(Verdict::Failed, "Failed"),       std::pair(Verdict::Slower, "Slower"),
        std::pair(Verdict::Faster, "Faster"),       std::pair(Verdict::Same, "Same"),
        std::pair(Verdict::Undecided, "Undecided"), std::pair(Verdict::Unrated, "Unrated")};
    Table table{
        {{"Device", Number},
         {"Host"},
         {"Hardware"},
         {"Backend"},
         {"Threads", Number},
         {"Mean", Number, "The geometric mean of the changes in time: positive is slower"}}};
    for (const auto& [verdict, title] : counted) {
        table.columns.push_back({title, Number, "Cases"});
    }
    table.columns.push_back({"Comparison", Number, "The latest that it draws on"});
    table.columns.push_back({"Predicted tokens/s", Text, "Of the model", true});
    for (const DeviceColumn& device : machines.devices) {
        std::vector<Cell> row{countCell(std::ssize(table.rows) + 1),
                              {device.host},
                              {device.hardware},
                              {device.backend},
                              countCell(device.threads),
                              {changeText(device.meanRatio), device.meanRatio}};
        for (const auto& [verdict, title] : counted) {
            row.push_back(device.counts.contains(verdict) ? countCell(device.counts.at(verdict))
                                                          : Cell{});
            row.back().tone = toneOf(verdict);
        }
        row.insert(row.end(), {countCell(device.comparison), Cell{device.prediction}});
        table.rows.push_back(std::move(row));
    }
    return tableOf(sourceOf(std::move(table)));
}

Table acrossDevicesTable(const Machines& machines) {
    Table table{{{"Case", Code}}};
    for (size_t column = 0; column < machines.devices.size(); ++column) {
        table.columns.push_back({titleOf(machines, column), Number,
                                 "The change in time on " + machines.devices[column].hardware});
    }
    for (const CaseAcrossDevices& row : machines.cases) {
        auto& cells = table.rows.emplace_back(1, Cell{row.caseText});
        for (const auto& verdict : row.verdicts) {
            cells.push_back(verdictCell(verdict));
        }
    }
    return table;
}

void writeMachines(const Output& output, const Machines& machines) {
    if (output.format == Format::Json) {
        JsonWriter json(output.stream);
        putMachines(json, machines);
        return;
    }
    const bool isCsv = output.format == Format::Csv;
    Document document{fmt::format("{} → {}, on {}", machines.before, machines.after,
                                  countText(machines.devices.size(), "device"))};
    Sections sections(document, isCsv ? Length::Full : lengthFor(output));
    if (!isCsv) {
        sections.add({"Devices", {devicesTable(machines)}});
    }
    const TableSource cases = sourceOf(acrossDevicesTable(machines));
    sections.addRows("Changes in time, worst first", cases, allRows(cases), Sections::Weight::Lead);
    writeDocument(output, document);
}

} // namespace opscope
