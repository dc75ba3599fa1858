#pragma once

#include <cstdint>
#include <ctime>

namespace opscope {

/// By default on the clock that all processes, and the kernel's samples, share.
inline int64_t nowNs(clockid_t clock = CLOCK_MONOTONIC) {
    timespec time{};
    clock_gettime(clock, &time);
    return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

} // namespace opscope
