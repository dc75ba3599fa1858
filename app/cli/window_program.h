#pragma once

#include <string>
#include <vector>

namespace opscope {

/// Replaces this process with opscope-gui. Throws MeasureError where that is not installed.
[[noreturn]] void becomeWindowProgram(std::vector<std::string> arguments);

} // namespace opscope
