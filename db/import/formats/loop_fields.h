#pragma once

#include "db/import/row.h"
#include "db/store/loop_records.h"

namespace opscope {

/// Sets the member that our own exports call `name`. False if there is none. Throws BadRow.
bool setLoopField(Loop& loop, std::string_view name, const Field& field);
bool setLoopField(LoopAtThreads& point, std::string_view name, const Field& field);

} // namespace opscope
