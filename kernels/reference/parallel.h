#pragma once

#include <cstdint>
#include <functional>

namespace opscope::reference {

/// Calls `body(begin, end)` on ranges that cover [0, count), from as many threads as the work is
/// worth. `cost` is roughly how many values one item touches.
void inParallel(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body);

} // namespace opscope::reference
