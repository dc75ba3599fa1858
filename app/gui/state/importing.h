#pragma once

// Turns what the user dropped or pasted into something to show.

#include "app/gui/state/subject.h"

namespace opscope {

struct Opened {
    std::shared_ptr<const Subject> subject;
    std::vector<std::string> remarks; ///< What was done, and what the user may want to change.
};

// Each adds to the current subject's database, and only once all of the input has been read.
// Two sides open as a comparison: two files, one text that holds both, or one more after a single
// imported run with cases in common. Each throws InputError.

Opened importText(const Subject& current, std::string_view text);
/// One file that is an opscope database is opened instead.
Opened importFiles(const Subject& current, std::vector<std::filesystem::path> files);

} // namespace opscope
