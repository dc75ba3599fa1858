#pragma once

// GLSL for a block format, made by running its description in kernels/quant on symbols.
// A shader loads a row in units of whole blocks, and decodes a unit in chunks of 32 values.

#include <cstdint>
#include <string>
#include <vector>

namespace opscope::vulkan {

constexpr uint32_t chunkValues = 32;

struct Decoder {
    uint32_t unitChunks = 0;
    uint32_t unitBytes = 0;
    /// A unit's words start this many bytes before it, so that fewer fields straddle two of them.
    uint32_t skew = 0;
    uint32_t unitWords = 0;
    uint32_t interleave = 1;
    std::vector<uint32_t> tables; ///< What the shader expects in its shared array `tables`.
    std::string glsl;             ///< shaders/blocks.glsl says what this defines.
};

/// Throws std::invalid_argument for a name that is no block format.
const Decoder& decoderOf(const std::string& format);

} // namespace opscope::vulkan
