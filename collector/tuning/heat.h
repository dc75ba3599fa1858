#pragma once

// One round of one case's race.

#include "collector/timing/crew.h"
#include "db/store/records.h"

#include <random>

namespace opscope {

/// A case on a station, with a result for each variant, the default first.
struct Entrants {
    const Graph& graph;
    Result whole; ///< Stands for the case while it has no entrants, and says why.
    std::vector<Result> entrants;
    std::vector<size_t> racing; ///< Those to run in the next round, the leader first.
    uint64_t ringCursor = 0;
};

/// Asks the plugin for the case's variants, and enters them all.
void enterVariants(const Plan& plan, Crew& crew, Arena& arena, Entrants& field);

/// Adds a round to each racing entrant, in random order, or marks it as failed. An entrant's first
/// round also checks its output. The crew's first worker keeps running the leader between the
/// entrants' slices, which takes the machine's drift out of their times.
void runHeat(const Plan& plan, Crew& crew, Arena& arena, Entrants& field, std::mt19937_64& random);

} // namespace opscope
