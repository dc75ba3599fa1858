// Products with many columns: shaders/multiply_tile.

#include "kernels/vulkan/plugin/ops/product.h"

#include <algorithm>
#include <bit>

namespace opscope::vulkan {
namespace {

/// The values of a row that a tile takes in one step.
constexpr int64_t stepValues = 64;
constexpr int64_t rowsTogether = 32;

struct TileShape {
    int64_t rows;
    int64_t columns;
    int64_t partRows;
    int64_t partColumns;
};

// The first of each width is its default.
constexpr std::array<TileShape, 13> matrixShapes{{{128, 128, 64, 32},
                                                  {128, 128, 64, 64},
                                                  {128, 128, 32, 64},
                                                  {64, 128, 32, 64},
                                                  {128, 64, 32, 32},
                                                  {128, 64, 64, 32},
                                                  {64, 64, 32, 32},
                                                  {128, 32, 16, 32},
                                                  {128, 32, 32, 32},
                                                  {64, 32, 16, 32},
                                                  {128, 16, 16, 16},
                                                  {128, 16, 32, 16},
                                                  {64, 16, 16, 16}}};
constexpr std::array<TileShape, 5> portableShapes{
    {{64, 64, 4, 4}, {64, 64, 8, 4}, {128, 64, 8, 4}, {64, 32, 4, 4}, {64, 16, 4, 2}}};

struct Tiling : TileShape {
    int64_t splits = 1;
    int64_t padding = 1;

    std::string name() const {
        using std::to_string;
        return "tile=" + to_string(rows) + "x" + to_string(columns) +
               ",part=" + to_string(partRows) + "x" + to_string(partColumns) +
               ",splits=" + to_string(splits) + ",pad=" + to_string(padding);
    }
};

class Tiler {
public:
    Tiler(const Adapter& adapter, const Product& product)
        : m_adapter(adapter), m_product(product),
          m_batches(product.hasExperts() ? product.weights.ne[2]
                                         : product.result.ne[2] * product.result.ne[3]),
          m_columns(divideUp(product.result.rows(), m_batches)) {}

    int64_t steps() const { return divideUp(m_product.weights.ne[0], stepValues); }
    /// For experts this suits their mean number of columns, and a busier one takes several turns.
    int64_t columnTiles(const TileShape& shape) const { return divideUp(m_columns, shape.columns); }
    int64_t tiles(const TileShape& shape) const {
        return divideUp(m_product.weights.ne[1], shape.rows) * columnTiles(shape) * m_batches;
    }
    int64_t threads(const TileShape& shape) const {
        const int64_t parts = shape.rows / shape.partRows * shape.columns / shape.partColumns;
        return parts * (m_adapter.hasMatrices ? m_adapter.subgroupSize : 1);
    }

    /// The default comes first.
    std::vector<Tiling> tilings() const {
        const auto shapes =
            m_adapter.hasMatrices ? std::span<const TileShape>(matrixShapes) : portableShapes;
        const int64_t likely = m_product.hasExperts() ? m_columns + m_columns / 4 : m_columns;
        const int64_t widest =
            std::clamp<int64_t>(std::bit_ceil<uint64_t>(likely), 16, shapes.front().columns);
        std::vector<Tiling> all;
        for (const TileShape& shape : shapes) {
            if (shape.columns > widest || 2 * shape.columns < widest) {
                continue;
            }
            const int64_t splits = usualSplits(shape);
            all.insert(
                all.end(),
                {{shape, splits}, {shape, splits, 0}, {shape, splits / 2}, {shape, splits * 2}});
        }
        std::erase_if(all, [&](const Tiling& tiling) { return !fits(tiling); });
        return all;
    }

private:
    /// Enough for two workgroups on each multiprocessor of a large GPU, each with several steps.
    int64_t usualSplits(const TileShape& shape) const {
        const int64_t most = m_product.hasExperts() ? 1 : divideUp(steps(), 8);
        return std::clamp<int64_t>(256 / tiles(shape), 1, most);
    }

    bool fits(const Tiling& tiling) const {
        const Decoder* decoder = m_product.decoder();
        const int64_t shared =
            (tiling.rows + tiling.columns) * (8 + tiling.padding) * 16 +
            (decoder != nullptr ? 4 * std::ssize(decoder->tables) + 16 : 0) +
            (m_adapter.hasMatrices ? threads(tiling) / m_adapter.subgroupSize * 1024 : 0);
        return shared <= m_adapter.sharedBytes() && threads(tiling) <= m_adapter.mostThreads() &&
               threads(tiling) % m_adapter.subgroupSize == 0 && tiling.splits >= 1 &&
               tiling.splits <= (m_product.hasExperts() ? 1 : steps());
    }

    const Adapter& m_adapter;
    const Product& m_product;
    int64_t m_batches;
    int64_t m_columns;
};

} // namespace

void multiplyInTiles(Builder& builder, const Product& product) {
    const Tiler tiler(builder.adapter(), product);
    const Tiling tiling = builder.choose(tiler.tilings());
    const Operand& result = product.result;

    const Operand halves = builder.scratch(
        Operand::dense("f16", {tiler.steps() * stepValues, product.inputs.rows(), 1, 1}));
    builder.addForEach(halves.values() / 8, "halve",
                       {product.decoder() != nullptr ? product.decoder()->interleave : 0},
                       {product.inputs, halves});
    Operand routes;
    if (product.hasExperts()) {
        routes = builder.scratch(
            Operand::dense("i32", {result.rows() + 1, product.weights.ne[2], 1, 1}));
        builder.add({"route",
                     std::min(256U, builder.adapter().mostThreads()),
                     routes.ne[1],
                     {},
                     {product.experts, routes}});
    }
    Operand partial;
    if (tiling.splits > 1) {
        partial =
            builder.scratch(Operand::dense("f32", {result.ne[0], result.rows(), tiling.splits, 1}));
    }

    Dispatch dispatch = dispatchOf(builder, product, rowsTogether);
    dispatch.shader = (builder.adapter().hasMatrices ? "multiply_tile_matrices" : "multiply_tile") +
                      product.suffix();
    dispatch.threads = tiler.threads(tiling);
    dispatch.groups = tiler.tiles(tiling) * tiling.splits;
    dispatch.options.insert(dispatch.options.end(),
                            {tiling.rows, tiling.columns, tiling.partRows, tiling.partColumns,
                             tiling.padding, tiler.columnTiles(tiling)});
    dispatch.operands.insert(dispatch.operands.end(), {partial, halves, routes});
    builder.add(std::move(dispatch));
    if (tiling.splits > 1) {
        builder.addForEach(divideUp(result.ne[0], 4) * result.rows(), "sum_splits", {},
                           {partial, result});
    }
}

} // namespace opscope::vulkan
