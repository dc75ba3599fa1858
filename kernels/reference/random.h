#pragma once

#include <cstdint>

namespace opscope::reference {

/// Word `counter` of the random stream `seed`. Any word can be had without those before it.
inline uint64_t randomWord(uint64_t seed, uint64_t counter) {
    const uint64_t state = seed + counter * 0x9e3779b97f4a7c15U;
    const __uint128_t product = static_cast<__uint128_t>(state) * (state ^ 0xd6e8feb86659fd93U);
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

/// In [0, 1).
inline double randomFraction(uint64_t seed, uint64_t counter) {
    return static_cast<double>(static_cast<int64_t>(randomWord(seed, counter) >> 11)) * 0x1p-53;
}

} // namespace opscope::reference
