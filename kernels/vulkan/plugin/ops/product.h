#pragma once

#include "kernels/vulkan/decoders/decoder.h"
#include "kernels/vulkan/plugin/ops/ops.h"

namespace opscope::vulkan {

/// The operands of shaders/product.glsl.
struct Product {
    Operand weights;
    Operand inputs;
    Operand result;
    Operand experts;
    /// Set, in place of the weights' address, where they may be rearranged: their host memory.
    const std::byte* packable = nullptr;

    bool hasExperts() const { return experts.type != nullptr; }
    /// Null for plain weights.
    const Decoder* decoder() const;
    /// For the names of shaders: `_q4_K`, or nothing for a plain type.
    std::string suffix() const;
    /// The units in a row of quantised weights.
    int64_t rowUnits() const {
        return divideUp(weights.ne[0], decoder()->unitChunks * chunkValues);
    }
};

void multiply(Builder& builder, const Product& product);
/// The two ways in which that is done.
void multiplyFewColumns(Builder& builder, const Product& product);
void multiplyInTiles(Builder& builder, const Product& product);

/// A dispatch with the product's operands and its first option. Weights that may be rearranged get
/// `rowsTogether` rows interleaved.
Dispatch dispatchOf(Builder& builder, const Product& product, int64_t rowsTogether);

} // namespace opscope::vulkan
