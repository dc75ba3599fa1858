#pragma once

// Records to rows and back, within the caller's transaction. Private to the store.

#include "db/store/connection.h"

namespace opscope::rows {

/// Gives a record about to be stored its uuid and time. One from another database keeps its own.
void stamp(Connection& db, std::string& uuid, std::string& createdAt);

/// All headers, or only the one with `id`.
std::vector<RunHeader> readRunHeaders(Connection& db, std::optional<int64_t> id);
Run readRun(Connection& db, int64_t id, Store::Samples samples);
void insertRun(Connection& db, Run& run);
void updateRun(Connection& db, const Run& run, std::span<const size_t> changed);

size_t countResults(Connection& db, int64_t run);
std::vector<Result> readResults(Connection& db, int64_t run, size_t first, size_t count,
                                Store::Samples samples);
void appendResults(Connection& db, int64_t run, std::span<const Result> results);
void updateResult(Connection& db, int64_t run, size_t index, const Result& result);

std::vector<Loop> readLoops(Connection& db, int64_t run);
void replaceLoops(Connection& db, int64_t run, std::span<const Loop> loops);

std::vector<ComparisonHeader> readComparisonHeaders(Connection& db, std::optional<int64_t> id);
Comparison readComparison(Connection& db, int64_t id, Store::Samples samples);
void insertComparison(Connection& db, Comparison& comparison);
void updateComparison(Connection& db, const Comparison& comparison);

/// The record that a row of another table refers to by its index.
template <class Record>
Record& referredTo(std::vector<Record>& records, size_t index) {
    if (index >= records.size()) {
        throw DamagedValue("a row refers to one that is missing");
    }
    return records[index];
}

} // namespace opscope::rows
