#pragma once

// Counted work: how often each block ran, times what its instructions do.

#include "collector/sampling/tally.h"

namespace opscope {

struct CountedWork {
    double flop = 0;
    double multiplyAdds = 0;
    double bytes = 0;
    double instructions = 0;
};

/// Of a loop without those nested in it or, for noLoop, of the function outside its loops. Within a
/// selected time, it is the whole run's work times the share of samples that fell there. Nothing
/// where it was not counted.
std::optional<CountedWork> workOf(const ThreadTally& tally, const SampledFunction& function,
                                  int loop);

/// The loop's own instructions, without padding and the blocks that most iterations skip.
std::vector<size_t> usualPath(std::span<const ThreadTally> tallies, const SampledFunction& function,
                              int loop);

} // namespace opscope
