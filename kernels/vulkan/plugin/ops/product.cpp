// MUL_MAT and MUL_MAT_ID, and attention as two of those.

#include "kernels/vulkan/plugin/ops/product.h"

#include <cstring>

namespace opscope::vulkan {
namespace {

constexpr int64_t fewColumns = 8;

/// The layout that unitAt() in shaders/blocks.glsl reads.
Operand pack(Builder& builder, const Product& product, int64_t together) {
    const Decoder& decoder = *product.decoder();
    const Operand& plain = product.weights;
    const size_t rowBytes = plain.type->rowBytes(plain.ne[0]);
    const int64_t rowWords = product.rowUnits() * decoder.unitWords;
    const int64_t matrixWords = roundUp(plain.ne[1], together) * rowWords;
    std::vector<uint32_t> packed(matrixWords * plain.ne[2] * plain.ne[3]);
    std::vector<uint32_t> words(rowWords);
    for (int64_t index = 0; index < plain.rows(); ++index) {
        const int64_t row = index % plain.ne[1];
        const int64_t matrix = index / plain.ne[1];
        const std::byte* from = product.packable + row * plain.nb[1] +
                                matrix % plain.ne[2] * plain.nb[2] +
                                matrix / plain.ne[2] * plain.nb[3];
        for (size_t unit = 0; unit * decoder.unitBytes < rowBytes; ++unit) {
            const size_t done = unit * decoder.unitBytes;
            std::memcpy(reinterpret_cast<std::byte*>(&words[unit * decoder.unitWords]) +
                            decoder.skew,
                        from + done, std::min<size_t>(decoder.unitBytes, rowBytes - done));
        }
        uint32_t* to =
            &packed[matrix * matrixWords + (row - row % together) * rowWords + row % together];
        for (int64_t word = 0; word < rowWords; ++word) {
            to[word * together] = words[word];
        }
    }
    Operand shape = plain;
    shape.nb = {plain.nb[0], 0, 4 * uint64_t(matrixWords), 4 * uint64_t(matrixWords * plain.ne[2])};
    return builder.filled(shape, std::as_bytes(std::span(packed)), true);
}

/// For one token: the heads that share keys become the columns of one product, which reads those
/// keys once.
Operand headsAsColumns(Operand heads, int64_t keyHeads) {
    if (heads.ne[1] == 1) {
        heads.ne = {heads.ne[0], heads.ne[2] / keyHeads, keyHeads, heads.ne[3]};
        heads.nb = {heads.nb[0], heads.nb[2], heads.nb[2] * heads.ne[1], heads.nb[3]};
    }
    return heads;
}

} // namespace

const Decoder* Product::decoder() const {
    return weights.isQuantised() ? &decoderOf(std::string(weights.type->name)) : nullptr;
}

std::string Product::suffix() const {
    return weights.isQuantised() ? "_" + std::string(weights.type->name) : "";
}

Dispatch dispatchOf(Builder& builder, const Product& product, int64_t rowsTogether) {
    const bool packs = product.packable != nullptr;
    return {.options = {packs ? rowsTogether : 0},
            .operands = {packs ? pack(builder, product, rowsTogether) : product.weights,
                         product.weights.isQuantised() ? tablesFor(builder, product.weights)
                                                       : Operand{},
                         product.inputs, product.result, product.experts}};
}

void multiply(Builder& builder, const Product& product) {
    requireSupport(product.weights.ne[0] > 0 && !product.weights.type->isInteger,
                   "the weights must be floats or blocks");
    // Column by column, an expert's weights are read once for each column that it is given.
    const bool isFew = product.hasExperts() ? product.result.rows() <= 2 * product.weights.ne[2]
                                            : product.result.ne[1] <= fewColumns;
    (isFew ? multiplyFewColumns : multiplyInTiles)(builder, product);
}

void addProduct(Builder& builder, const OpscopeTensor& tensor) {
    const OpscopeTensor& weights = *sourceOf(builder.job(), tensor, 0);
    Product product{Operand::like(weights), decoded(builder, builder.source(tensor, 1), "f32"),
                    ofFloats(builder.operand(tensor)), builder.source(tensor, 2)};
    if (product.weights.isQuantised() && builder.job().modelWeights != 0 &&
        ownerOf(builder.job(), weights).isWeight != 0) {
        product.packable = static_cast<const std::byte*>(weights.data);
    } else {
        product.weights = builder.operand(weights);
    }
    multiply(builder, product);
}

void addAttention(Builder& builder, const OpscopeTensor& tensor) {
    const Operand queries = ofFloats(builder.source(tensor, 0));
    const Operand keys = builder.source(tensor, 1);
    const Operand values = decoded(builder, builder.source(tensor, 2), "f16");
    const Operand result = ofFloats(builder.operand(tensor)).swapped(1, 2);
    const Operand scores = builder.scratch(
        Operand::dense("f32", {keys.ne[1], queries.ne[1], queries.ne[2], queries.ne[3]}));
    multiply(builder,
             {keys, headsAsColumns(queries, keys.ne[2]), headsAsColumns(scores, keys.ne[2])});
    addSoftMax(builder, tensor, 3, scores, scores);
    multiply(builder, {values.swapped(0, 1), headsAsColumns(scores, values.ne[2]),
                       headsAsColumns(result, values.ne[2])});
}

} // namespace opscope::vulkan
