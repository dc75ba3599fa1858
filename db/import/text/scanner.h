#pragma once

#include "db/import/reader.h"
#include "db/import/text/lines.h"

namespace opscope {

/// Hands each line, or the row that it belongs to, to the reader of its format.
void scanText(Lines& lines, Readers& readers, RunBuilder& runs);

} // namespace opscope
