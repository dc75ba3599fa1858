#include "kernels/quant/codebooks.h"

namespace opscope::quant {

const std::array<uint32_t, 2048> iq1Codebook{
#include "kernels/quant/codebooks/iq1.inc"
};

const std::array<uint32_t, 256> iq2XxsCodebook{
#include "kernels/quant/codebooks/iq2_xxs.inc"
};

const std::array<uint32_t, 512> iq2XsCodebook{
#include "kernels/quant/codebooks/iq2_xs.inc"
};

const std::array<uint32_t, 1024> iq2SCodebook{
#include "kernels/quant/codebooks/iq2_s.inc"
};

const std::array<uint32_t, 256> iq3XxsCodebook{
#include "kernels/quant/codebooks/iq3_xxs.inc"
};

const std::array<uint32_t, 512> iq3SCodebook{
#include "kernels/quant/codebooks/iq3_s.inc"
};

} // namespace opscope::quant
