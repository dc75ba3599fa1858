#pragma once

// What there is to say about a comparison, a run or a profile.

#include "app/report/document.h"
#include "db/store/records.h"

#include <span>

namespace opscope {

/// A table that leaves rows out says how many.
enum class Length {
    Brief, ///< About a screenful, without charts.
    Long,  ///< As many rows as a browser shows without delay.
    Full,
};

Document comparisonDocument(const Comparison& comparison, Length length = Length::Long);
/// A run that has loops is laid out as a profile.
Document runsDocument(std::span<const Run> runs, Length length = Length::Long);
Document listingDocument(std::span<const RunHeader> runs,
                         std::span<const ComparisonHeader> comparisons);

/// Every chart in the document, in reading order.
std::vector<const Chart*> chartsOf(const Document& document);

} // namespace opscope
