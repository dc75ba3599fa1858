#pragma once

// What there is to show of a model's impact. `comparison` is null for a single run.

#include "app/report/sections.h"
#include "db/analysis/impact.h"

namespace opscope {

class JsonWriter;

/// Each phase's speed, and what the sums leave out. There must be an impact.
Section speedSection(std::span<const Impact> impacts, const Comparison* comparison);
/// Row i is part i.
Table partsTable(const Impact& impact, bool isCompared);
Chart partsChart(const Impact& impact, bool isCompared);
/// `generation on cpu with 2 threads`
std::string phaseText(const Impact& impact);

/// The speeds, and what the changes cost.
void addModelLead(Sections& sections, const Comparison& comparison,
                  std::span<const Impact> impacts);
/// Where the time goes.
void addModelParts(Sections& sections, std::span<const Impact> impacts, bool isCompared);
/// The speeds and the parts, if the run has call counts.
void addModelSections(Sections& sections, const Run& run);

/// The array `impact`, if there are call counts.
void putImpacts(JsonWriter& json, const Comparison& comparison);
void putImpacts(JsonWriter& json, const Run& run);

} // namespace opscope
