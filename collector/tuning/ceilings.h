#pragma once

// Measures each device's ceilings once, and keeps them in the user's cache folder.

#include "db/store/records.h"

#include <filesystem>

namespace opscope {

enum class Probing {
    Never, ///< Takes what is kept, in place of what the run has. That costs no time.
    IfMissing,
    Always,
};

/// Gives a stored run the ceilings of its devices, in memory and in the database. Returns a
/// sentence for each device that is left without, unless that is only for want of probing.
std::vector<std::string> addCeilings(Run& run, const std::filesystem::path& database,
                                     Probing probing);

} // namespace opscope
