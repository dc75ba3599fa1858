#pragma once

#include "collector/timing/crew.h"

#include <random>

namespace opscope {

/// What lasts from one visit to the next.
struct VisitState {
    /// Where the last visit left the ring, in bytes. Cases share memory, so a visit that began
    /// anywhere else could find its weights in the cache.
    uint64_t ringPosition = 0;
    std::mt19937_64 random{std::random_device()()};
};

/// The copies of the weights that a station's CPU sides share.
int sharedRingCopies(const Plan& plan, const Station& station, const Graph& graph);

/// Measures one case once in a crew's workers, and adds a round to each side's result. A first
/// visit also checks the outputs and fixes the slice length. `order` says which side goes first.
void visit(const Plan& plan, Crew& crew, Arena& arena, const Graph& graph,
           std::span<const size_t> order, std::span<Result> results, VisitState& state);

} // namespace opscope
