#pragma once

#include "app/report/output.h"
#include "db/analysis/history.h"

namespace opscope {

std::string historyHeadline(const History& history);
/// Reasons to read it with care, as sentences.
std::vector<std::string> historyWarnings(const History& history);
/// Row i is step i.
Table stepsTable(const History& history);
/// Row i is timeline i.
Table timelinesTable(const History& history);
/// The times, and the levels that they keep to.
Chart timelineChart(const History& history, const Timeline& timeline);

void writeHistory(const Output& output, const History& history);

} // namespace opscope
