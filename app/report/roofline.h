#pragma once

// Results and loops against their devices' ceilings.

#include "app/report/output.h"
#include "app/report/tables.h"
#include "db/analysis/roofline.h"

namespace opscope {

/// A result or a loop at one thread count.
struct RooflineRow {
    std::string name;
    DeviceKey device;
    RooflinePlace place;
    std::optional<RooflinePlace> before; ///< In a comparison.
    Verdict verdict = Verdict::Unrated;
    std::optional<size_t> result; ///< Index into the last run's results ...
    std::optional<size_t> loop;   ///< ... or into its loops.
};

/// Of all that has ceilings.
std::vector<RooflineRow> rooflineRows(const Run& run);
std::vector<RooflineRow> rooflineRows(const Comparison& comparison);
std::vector<DeviceKey> devicesOf(std::span<const RooflineRow> rows);

/// Row i is row i.
TableSource rooflineTable(std::span<const RooflineRow> rows);
/// Of the rows on that device. An arrow leads from before to after where a change was found.
Chart rooflineChart(const Ceilings& ceilings, const DeviceKey& device,
                    std::span<const RooflineRow> rows, const RooflineRow* marked = nullptr);
std::vector<std::string> rooflineFindings(std::span<const RooflineRow> rows);

/// `84%`, and `130% above` where that is flagged. Empty without a place.
Cell shareCell(const std::optional<RooflinePlace>& place);

/// `last` is the run that the rows are of, or the side after.
void writeRoofline(const Output& output, const Run& last, std::span<const RooflineRow> rows);

} // namespace opscope
