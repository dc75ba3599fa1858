#pragma once

// What `opscope tune` found.

#include "app/report/output.h"
#include "app/report/tables.h"
#include "db/analysis/variants.h"

namespace opscope {

struct HeatCell {
    std::optional<double> ratio; ///< To the best of its row; empty for a failure.
    bool isBest = false;
    bool isFramed = false;
    std::string help;
};

struct HeatGrid {
    std::vector<std::string> rows;
    std::vector<std::string> columns;
    std::vector<std::map<size_t, HeatCell>> cells; ///< By row, then by column where there is one.
};

/// Races by variants. A row's label has only what tells its race from the others.
HeatGrid variantGrid(const Run& run, std::span<const Race> races);
/// Row i is race i.
TableSource raceTable(const Run& run, std::span<const Race> races);
/// Every variant of one race, the fastest first.
Table standingsTable(const Run& run, const Race& race);
std::vector<std::string> variantFindings(std::span<const Race> races);

/// As JSON this is the dispatch table, and as CSV a row for each variant of each case.
void writeVariants(const Output& output, const Run& run);

} // namespace opscope
