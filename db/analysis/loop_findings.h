#pragma once

#include "db/analysis/loops.h"

namespace opscope {

/// What stands out in the analysis of `loops`, as sentences, the weightiest first.
std::vector<std::string> loopFindings(std::span<const Loop> loops, const LoopAnalysis& analysis);

/// `4.21 s`, `42.1 ms`, `421 µs`.
std::string durationWords(double seconds);

} // namespace opscope
