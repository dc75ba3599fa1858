#pragma once

// One op's results as curves: a measure against one dimension, split by another, with the rest
// held fixed. A dimension is a parameter, an element of one (`ne[0]`), `threads`, `backend` or
// `build`.

#include "db/store/records.h"

#include <span>

namespace opscope {

enum class Measure { Time, Gflops, GigabytesPerSecond, TokensPerSecond };

/// Whatever is absent or does not apply is chosen so that there is most to see.
struct Question {
    std::optional<std::string> op;
    std::optional<Measure> measure;
    std::optional<std::string> against;
    std::optional<std::string> seriesBy; ///< Empty for a single series.
    std::optional<std::string> heldAt;   ///< A slice, or empty to let the other dimensions vary.
    /// The op and the slice default to this result's.
    std::optional<ResultKey> anchor;
};

struct CurvePoint {
    double x = 0; ///< A number, or an index into the categories.
    std::string xText;
    double y = 0;
    ResultKey key;
};

struct Curve {
    std::string name;
    std::vector<CurvePoint> points; ///< Ascending.
    bool joinable = true;           ///< No two points share an x.
};

struct Exploration {
    /// The choices that there are. Without timed results there are no ops, and nothing else.
    std::vector<std::string> ops;
    std::vector<Measure> measures;
    std::vector<std::string> dimensions; ///< Those that vary.
    std::vector<std::string> slices;     ///< Values of the other dimensions, the fullest first.

    /// The choices that were made.
    std::string op;
    Measure measure = Measure::Time;
    std::string against;
    std::string seriesBy;
    std::string heldAt;

    std::vector<std::string> categories; ///< Empty where the values along x are all numbers.
    std::vector<Curve> curves;           ///< None where no dimension varies.
};

/// `sides` is one run, or the runs before and after.
Exploration explore(std::span<const Run> sides, const Question& question);

} // namespace opscope
