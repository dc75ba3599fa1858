#pragma once

// Finds the results of two runs that measure the same thing.

#include "db/store/records.h"

namespace opscope {

/// The fact that tells apart two models of one name.
constexpr const char* modelSizeFact = "model size";

struct Matching {
    /// Indices into the results before and after, in the order of the results after.
    std::vector<std::pair<size_t, size_t>> pairs;
    std::vector<Unmatched> unmatched;
};

/// Results match when their cases are equal and their backends and thread counts agree. An unknown
/// backend or thread count agrees with any, unless that leaves a choice. Where each run has exactly
/// one backend that the other lacks, those two agree. Repeats of a key are paired by the size
/// of their model, and else in order; those from a log's graphs only if they are equally many.
Matching matchResults(const Run& before, const Run& after);

} // namespace opscope
