#pragma once

// The arguments of posix_spawn.

#include <string>
#include <vector>

namespace opscope {

/// Our own environment, with these NAME=VALUE settings on top.
std::vector<std::string> environmentWith(const std::vector<std::string>& settings);

/// Ends with a null pointer, and lasts as long as the strings.
std::vector<char*> pointersTo(std::vector<std::string>& strings);

} // namespace opscope
