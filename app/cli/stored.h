#pragma once

// Finds what the user names in the database.

#include "db/store/store.h"

#include <variant>

namespace opscope {

/// By id, or else the newest run with that label. Throws InputError if there is none.
int64_t findRun(const Store& store, const std::string& name);

/// The comparison with this id or the run with this name; with neither, the newest of either.
std::variant<Run, Comparison> findRecord(const Store& store, const std::string& run,
                                         const std::string& comparison);

} // namespace opscope
