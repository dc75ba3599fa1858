#pragma once

// What the window shows, as values that never change once made, so that any thread may read them.

#include "db/analysis/filter.h"
#include "db/analysis/summary.h"

#include <filesystem>
#include <memory>

namespace opscope {

/// Which part of a database to show.
struct Choice {
    enum class Kind {
        Latest, ///< The latest comparison, or else the latest run.
        Comparison,
        Run,
        TwoRuns,
    };
    Kind kind = Kind::Latest;
    int64_t id = 0; ///< Of the comparison, the run, or the run before.
    int64_t afterId = 0;
    double tolerance = ComparisonHeader{}.tolerance; ///< For two runs.

    bool operator==(const Choice&) const = default;
};

/// A comparison, a run, or neither where the database is empty.
struct Subject {
    std::filesystem::path database;
    std::vector<RunHeader> runs;
    std::vector<ComparisonHeader> comparisons;
    Choice choice;

    std::optional<Comparison> comparison;
    Summary summary; ///< Of the comparison.
    std::optional<Run> run;

    /// The run, or the runs before and after.
    std::vector<const Run*> sides() const;
    /// A row is a case of the comparison, or a result of the run.
    size_t rowCount() const;
    const ResultKey& keyOf(size_t row) const;
    std::optional<size_t> rowOf(const std::optional<ResultKey>& key) const;
};

/// Only reads the file. Throws InputError.
std::shared_ptr<const Subject> loadSubject(const std::filesystem::path& database, Choice choice);

/// The part of a subject that passes a filter.
struct Scope {
    Scope(std::shared_ptr<const Subject> whole, Filter wanted);

    /// Each side's results that pass, without their samples.
    std::vector<Run> filteredSides() const;

    std::shared_ptr<const Subject> subject;
    Filter filter;
    /// The comparison's cases that pass, the most notable first, or else the run's results.
    std::vector<size_t> rows;
    std::vector<std::vector<bool>> passes; ///< By side, then by result.
};

using ScopePtr = std::shared_ptr<const Scope>;

} // namespace opscope
