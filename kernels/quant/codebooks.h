#pragma once

#include "kernels/quant/unrolling.h"

#include <array>
#include <cstdint>

namespace opscope::quant {

// An entry holds the rank of each of its values among the codebook's few levels. Byte j has the
// rank of value j in its low nibble and, where entries have eight values, of value 4 + j above it.
OPSCOPE_TABLE std::array<uint32_t, 2048> iq1Codebook{
#include "kernels/quant/codebooks/iq1.inc"
};

OPSCOPE_TABLE std::array<uint32_t, 256> iq2XxsCodebook{
#include "kernels/quant/codebooks/iq2_xxs.inc"
};

OPSCOPE_TABLE std::array<uint32_t, 512> iq2XsCodebook{
#include "kernels/quant/codebooks/iq2_xs.inc"
};

OPSCOPE_TABLE std::array<uint32_t, 1024> iq2SCodebook{
#include "kernels/quant/codebooks/iq2_s.inc"
};

OPSCOPE_TABLE std::array<uint32_t, 256> iq3XxsCodebook{
#include "kernels/quant/codebooks/iq3_xxs.inc"
};

OPSCOPE_TABLE std::array<uint32_t, 512> iq3SCodebook{
#include "kernels/quant/codebooks/iq3_s.inc"
};

} // namespace opscope::quant
