#pragma once

#include <array>
#include <cstdint>

namespace opscope::quant {

// An entry holds the rank of each of its values among the codebook's few levels. Byte j has the
// rank of value j in its low nibble and, where entries have eight values, of value 4 + j above it.
extern const std::array<uint32_t, 2048> iq1Codebook;
extern const std::array<uint32_t, 256> iq2XxsCodebook;
extern const std::array<uint32_t, 512> iq2XsCodebook;
extern const std::array<uint32_t, 1024> iq2SCodebook;
extern const std::array<uint32_t, 256> iq3XxsCodebook;
extern const std::array<uint32_t, 512> iq3SCodebook;

} // namespace opscope::quant
