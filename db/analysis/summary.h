#pragma once

// What a reader of a comparison should see first. Every interface shows these values.

#include "db/store/records.h"

namespace opscope {

/// Something other than the timings that differs between the two runs.
struct Difference {
    std::string name;
    std::string before; ///< For lists of features, only the words that the other side lacks.
    std::string after;
};

/// The geometric mean of the ratios of some cases, where a small uniform change shows.
struct Group {
    std::string name; ///< `all`, an op, or an op and a type.
    std::string backend;
    size_t cases = 0;
    double ratio = 1;
    std::optional<Interval> interval;
    bool changed = false; ///< The interval excludes 1.
};

struct Summary {
    std::string headline; ///< One sentence: "2 slower, 1 faster, 24 within ±3%".
    std::map<Verdict, size_t> counts;
    std::vector<std::string> findings; ///< What the changes have in common, as sentences.
    std::vector<Difference> differences;
    std::vector<std::string> warnings; ///< Reasons to trust the verdicts less, as sentences.
    std::vector<Group> groups;
    std::vector<size_t> order; ///< Indices of the cases: failures, then the largest changes.
};

/// Group intervals need the comparison's samples.
Summary summarise(const Comparison& comparison);

} // namespace opscope
