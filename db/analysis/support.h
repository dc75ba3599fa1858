#pragma once

// Which ops each backend runs, and what changed between two builds.

#include "db/store/records.h"

#include <span>

namespace opscope {

/// Whether all, some or none of an op's cases work. A wrong result does not count as working.
enum class Support { Full, Partial, None };

/// `full`, `partial` or `none`.
std::string_view nameOf(Support support);

/// One backend of one run.
struct SupportColumn {
    size_t run = 0; ///< Index into the runs.
    std::string backend;
};

struct SupportCell {
    /// Indices into the results of the column's run. Of several thread counts, only the worst.
    std::vector<size_t> results;
    size_t working = 0;
    size_t failed = 0; ///< Wrong, crashed or timed out. The rest is unsupported.

    /// Unknown where no case of the op was tried.
    std::optional<Support> support() const;
};

struct SupportRow {
    std::string op;
    std::vector<SupportCell> cells; ///< One per column.
};

struct SupportMatrix {
    std::vector<SupportColumn> columns;
    std::vector<SupportRow> rows; ///< Sorted by op.
};

/// Results that are not of an op, such as llama-bench's, are left out.
SupportMatrix supportMatrix(std::span<const Run> runs);
SupportMatrix supportMatrix(std::span<const Run* const> runs);

/// What became of a run's results.
struct Tally {
    size_t right = 0;
    size_t unverified = 0; ///< They ran, with nothing to hold their output against.
    size_t unsupported = 0;
    size_t failed = 0;

    size_t ran() const { return right + unverified + failed; }
};

Tally tallyOf(const Run& run);

struct SupportChange {
    enum class Kind { Lost, Broken, LessAccurate, Gained, Fixed };
    Kind kind = Kind::Lost;
    size_t before = 0; ///< Index into the results of each run.
    size_t after = 0;

    bool isWorse() const { return kind < Kind::Gained; }
};

/// `lost support`, `now fails`, `less accurate`, `gained support` or `fixed`.
std::string_view nameOf(SupportChange::Kind kind);

/// The cases that both runs have and that fare differently, changes for the worse first.
/// A case is less accurate when its error grew tenfold, beyond what rounding to f32 explains.
std::vector<SupportChange> supportChanges(const Run& before, const Run& after);

/// The fact of a result whose worker crashed after other cases, and which then ran in a fresh one.
inline const std::string strayCrashFact = "crash after other cases";

/// A sentence on such crashes, if there were any.
std::optional<std::string> strayCrashNote(const Run& run);

/// A sentence on the cases that are less accurate, if there are any.
std::vector<std::string> accuracyFindings(const Comparison& comparison);

} // namespace opscope
