#pragma once

// The flat fields that CSV and JSON share, so that the two name them alike.

#include "app/report/document.h"
#include "db/analysis/loops.h"

namespace opscope {

/// Empty text and numbers that are not finite are unknown.
class Fields {
public:
    virtual ~Fields() = default;
    virtual void text(std::string_view name, std::string_view value) = 0;
    virtual void number(std::string_view name, std::optional<double> value) = 0;
    virtual void flag(std::string_view name, std::optional<bool> value) = 0;
    /// Nothing has an id until it is stored.
    void id(std::string_view name, int64_t value) {
        number(name, value == 0 ? std::nullopt : std::optional<double>(value));
    }
};

/// Such a number is written without a point or an exponent.
bool isWholeNumber(double value);

void putCells(Fields& fields, const Table& table, const std::vector<Cell>& cells);
void putKey(Fields& fields, const ResultKey& key);
void putResult(Fields& fields, const Result& result);
void putInterval(Fields& fields, const std::optional<Interval>& interval);
/// Everything but its key and its reason.
void putVerdict(Fields& fields, std::string_view verdictName, const CaseVerdict& verdict,
                const Result& before, const Result& after);
void putLoop(Fields& fields, const Loop& loop, const LoopScaling& scaling);
void putLoopPoint(Fields& fields, const LoopPoint& point);

} // namespace opscope
