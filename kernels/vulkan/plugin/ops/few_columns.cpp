// Products that are bound by reading the weights: shaders/multiply_blocks and multiply_vector.

#include "kernels/vulkan/plugin/ops/product.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace opscope::vulkan {
namespace {

/// Of 32 activations; see shaders/quantise.glsl.
constexpr int64_t quantisedBytes = 48;
/// About as many workgroups as a large GPU has multiprocessors. Vulkan does not tell the number.
constexpr int64_t enoughGroups = 128;

/// The options of shaders/vector.glsl.
struct Split {
    int64_t rows = 1;
    int64_t each = 1;
    int64_t slices = 1;
    bool isAcross = true;
    std::optional<bool> isFused; ///< Only for quantised weights.

    int64_t threads() const { return rows / each * slices; }
    std::string name() const {
        return "rows=" + std::to_string(rows) + ",slices=" + std::to_string(slices) +
               (isFused ? ",fused=" + std::to_string(static_cast<int>(*isFused))
                        : ",each=" + std::to_string(each));
    }
};

class Splitter {
public:
    Splitter(const Adapter& adapter, const Product& product)
        : m_adapter(adapter), m_product(product), m_depth(product.weights.ne[0]) {}

    int64_t columns() const { return m_product.hasExperts() ? 1 : m_product.result.ne[1]; }
    int64_t groups(int64_t rows) const {
        return divideUp(m_product.weights.ne[1], rows) * m_product.result.rows() / columns();
    }

    /// The default comes first.
    std::vector<Split> splits() const {
        auto all = m_product.decoder() != nullptr ? ofBlocks() : ofPlainType();
        std::erase_if(all, [&](const Split& split) { return !fits(split); });
        return all;
    }

private:
    bool fits(const Split& split) const {
        const int64_t together = std::clamp<int64_t>(
            m_adapter.subgroupSize / (split.isAcross ? split.rows : 1), 1, split.slices);
        int64_t shared = 4 * split.slices / together * columns() * split.rows;
        if (const Decoder* decoder = m_product.decoder()) {
            shared += 4 * std::ssize(decoder->tables) + 32 +
                      (*split.isFused ? columns() * m_depth / chunkValues * quantisedBytes : 0);
        }
        return split.threads() <= m_adapter.mostThreads() &&
               split.threads() % m_adapter.subgroupSize == 0 && shared <= m_adapter.sharedBytes();
    }

    /// As few slices as do `pieces` in as few passes as `threads` would.
    Split across(int64_t rows, int64_t threads, int64_t pieces, std::optional<bool> isFused) const {
        const int64_t slices = divideUp(pieces, divideUp(pieces, threads / rows));
        return {rows, 1, roundUp(slices, divideUp(m_adapter.subgroupSize, rows)), true, isFused};
    }

    int64_t rowsThatFillTheDevice() const {
        return groups(32) >= enoughGroups ? 32 : (groups(16) >= enoughGroups ? 16 : 8);
    }

    std::vector<Split> ofBlocks() const {
        const int64_t units = m_product.rowUnits();
        const int64_t rows = rowsThatFillTheDevice();
        // A workgroup of 1024 leaves each invocation 64 registers.
        const bool isLight = m_product.decoder()->unitWords <= 36 && columns() <= 2;
        const int64_t threads = groups(rows) >= 3 * enoughGroups ? 256 : (isLight ? 1024 : 512);
        // Quantising in every workgroup pays while all of them together read little.
        const bool fuses = groups(rows) * columns() * m_depth <= 1 << 22;
        std::vector<Split> all{across(rows, threads, units, fuses),
                               across(rows, threads, units, false)};
        for (const int64_t someRows : {32, 16, 8}) {
            for (const int64_t someThreads : {1024, 512, 256, 128}) {
                all.push_back(across(someRows, someThreads, units, true));
                all.push_back(across(someRows, someThreads, units, false));
            }
        }
        return all;
    }

    /// `each` rows for each invocation, with neighbours along those rows.
    Split along(int64_t each, int64_t threads) const {
        const int64_t slices =
            std::min<int64_t>(threads, std::bit_ceil<uint64_t>(divideUp(m_depth, 8)));
        return {threads / slices * each, each, slices, false};
    }

    std::vector<Split> ofPlainType() const {
        const Operand& weights = m_product.weights;
        std::vector<Split> all;
        if (weights.nb[1] < weights.nb[0]) {
            for (const int64_t rows :
                 {rowsThatFillTheDevice(), int64_t{32}, int64_t{16}, int64_t{8}}) {
                for (const int64_t threads : {512, 1024, 256, 128}) {
                    all.push_back(across(rows, threads, divideUp(m_depth, 8), std::nullopt));
                }
            }
            return all;
        }
        all.push_back(along(groups(4) >= 4 * enoughGroups ? 4 : 1, 128));
        for (const int64_t each : {1, 2, 4, 8}) {
            for (const int64_t threads : {64, 128, 256, 512}) {
                all.push_back(along(each, threads));
            }
        }
        return all;
    }

    const Adapter& m_adapter;
    const Product& m_product;
    int64_t m_depth;
};

} // namespace

void multiplyFewColumns(Builder& builder, const Product& product) {
    const Splitter splitter(builder.adapter(), product);
    const Split split = builder.choose(splitter.splits());
    Dispatch dispatch = dispatchOf(builder, product, split.rows);
    if (split.isFused == false) {
        const int64_t chunks = product.inputs.values() / chunkValues;
        const Operand quantised =
            builder.scratch(Operand::dense("i8", {quantisedBytes, chunks, 1, 1}));
        builder.addForEach(4 * chunks, "quantise", {product.decoder()->interleave},
                           {product.inputs, quantised});
        dispatch.operands.push_back(quantised);
    }
    dispatch.shader = "multiply_vector" + product.suffix();
    dispatch.threads = split.threads();
    dispatch.groups = splitter.groups(split.rows);
    dispatch.options.insert(dispatch.options.end(),
                            {split.rows, split.each, splitter.columns(), split.isAcross,
                             split.isFused.value_or(false)});
    builder.add(std::move(dispatch));
}

} // namespace opscope::vulkan
