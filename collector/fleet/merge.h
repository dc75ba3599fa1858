#pragma once

#include "db/store/store.h"

namespace opscope {

struct Merged {
    std::vector<RunHeader> runs; ///< Those that are new, as stored.
    std::vector<ComparisonHeader> comparisons;
    size_t extended = 0; ///< Runs that were there, and have been measured further elsewhere.
    size_t joined = 0;   ///< Wholes that were made of shards; they are among the new ones.
};

/// Adds to the database what the files have and it lacks, and joins every complete set of shards.
/// It is one transaction, and the files are only read.
Merged mergeDatabases(const std::filesystem::path& database,
                      std::span<const std::filesystem::path> files);

} // namespace opscope
