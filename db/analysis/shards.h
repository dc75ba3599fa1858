#pragma once

// Puts the parts that `--shard` made together again.

#include "db/store/records.h"

#include <span>

namespace opscope {

/// What a shard's runs say of themselves. `selection` is equal for all shards of one request, and
/// `setName` may be empty.
Facts shardConditions(int shard, int count, const std::string& selection,
                      const std::string& setName);

/// The name that the shards of a run were given; empty if none.
std::string shardSetOf(const RunHeader& run);

/// The uuids of the runs that this one was joined from; empty for any other run.
std::vector<std::string> shardsOf(const RunHeader& run);

/// Finds the sets that have every shard. A candidate is a run, or both runs of a comparison. Shards
/// belong together if they have the same builds and conditions, and either a set's name or the same
/// hardware; of equal ones the last counts. Gives indices, in the order of the shards.
std::vector<std::vector<size_t>>
completeShardSets(std::span<const std::vector<const RunHeader*>> candidates);

/// The whole has no id or uuid yet, and the time of its latest part.
Run joinRuns(std::vector<Run> shards);
Comparison joinComparisons(std::vector<Comparison> shards);

} // namespace opscope
