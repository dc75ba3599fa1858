#pragma once

// What it takes to have a worker run a case.

#include "collector/timing/arena.h"
#include "collector/timing/station.h"

namespace opscope {

/// The copies of the weights that this device rotates through. Notes a ring in the result.
int ringCopiesOf(const Plan& plan, const Station& station, const Device& device, const Graph& graph,
                 Result& result);

/// For the arena's current graph.
PrepareRequest prepareRequest(const Plan& plan, const Arena& arena, const Graph& graph,
                              const Device& device, int copies);

/// Waits as long as the graph may take. The result gets the answer's facts, and its first failure.
Answer awaitInto(Worker& worker, const Plan& plan, const Graph& graph, Result& result);

} // namespace opscope
