#include "kernels/reference/product.h"

#include "kernels/reference/parallel.h"
#include "kernels/reference/random.h"

#include <algorithm>

namespace opscope::reference {
namespace {

/// A product of fewer multiplications than this is worked out in full.
constexpr int64_t kAffordableWork = int64_t{1} << 26;
/// Enough numbers to estimate a mean square to a few percent.
constexpr int64_t kLeastSamples = 4096;
/// So many results are as good as never all small.
constexpr int64_t kEnoughResults = 16;

/// The first source; or, for W4A16, what its codes stand for.
class Weights {
public:
    explicit Weights(const Node& node) : ne(node.source(0).ne), m_node(node) {
        ne[0] = node.source(1).ne[0];
    }

    void read(RowIndex index, Row& row) const {
        if (!m_node.has(kScales)) {
            m_node.source(0).read(index, row);
            return;
        }
        const Row bytes = m_node.source(0).read(index);
        const Row scales = m_node.source(kScales).read(index);
        const Row zeros =
            m_node.has(kZeros) ? m_node.source(kZeros).read(index) : Row(scales.size(), 8);
        row.resize(ne[0]);
        const size_t groupValues = row.size() / scales.size();
        for (size_t group = 0; group < scales.size(); ++group) {
            for (size_t i = group * groupValues; i < (group + 1) * groupValues; ++i) {
                const int code = static_cast<int>(bytes[i / 2]) >> i % 2 * 4 & 15;
                row[i] = (code - zeros[group]) * scales[group];
            }
        }
    }

    Shape ne;

private:
    static constexpr size_t kScales = 3;
    static constexpr size_t kZeros = 4;

    const Node& m_node;
};

/// One matrix of weights and everything that it multiplies.
struct Batch {
    RowIndex matrix;
    std::vector<RowIndex> columns; ///< The same in the second source and in the result.
};

std::vector<Batch> batchesOf(const Node& node) {
    const Weights weights(node);
    const Rows result = node.result();
    std::vector<Batch> batches(weights.ne[2] * weights.ne[3]);
    Row experts;
    for (int64_t number = 0; number < result.count(); ++number) {
        const RowIndex index = result.indexOf(number);
        RowIndex matrix;
        if (node.has(2)) {
            if (index.i1 == 0) {
                node.source(2).read({index.i2}, experts);
            }
            matrix.i2 = static_cast<int64_t>(experts[index.i1]);
        } else {
            matrix = {0, index.i2 / (result.ne[2] / weights.ne[2]),
                      index.i3 / (result.ne[3] / weights.ne[3])};
        }
        auto& batch = batches.at(matrix.i3 * weights.ne[2] + matrix.i2);
        batch.matrix = matrix;
        batch.columns.push_back(index);
    }
    std::erase_if(batches, [](const Batch& batch) { return batch.columns.empty(); });
    return batches;
}

/// Deals a batch's columns out over `count` sums, each with a random factor if it must share.
std::vector<Row> sumsOf(const Rows& rows, const Batch& batch, size_t count) {
    std::vector<Row> sums(std::min(count, batch.columns.size()));
    Row row;
    for (size_t column = 0; column < batch.columns.size(); ++column) {
        const double random = randomFraction(0x736b65746368, column) - 0.5;
        const double factor = random + (random < 0 ? -0.75 : 0.75);
        rows.read(batch.columns[column], row);
        addScaled(sums[column % count], batch.columns.size() > count ? factor : 1, row);
    }
    return sums;
}

std::vector<Row> timesMatrix(const Weights& weights, RowIndex matrix,
                             const std::vector<Row>& columns) {
    std::vector<Row> products(columns.size(), Row(weights.ne[1]));
    inParallel(weights.ne[1], weights.ne[0] * std::ssize(columns), [&](int64_t begin, int64_t end) {
        Row row;
        for (int64_t i1 = begin; i1 < end; ++i1) {
            weights.read({i1, matrix.i2, matrix.i3}, row);
            for (size_t column = 0; column < columns.size(); ++column) {
                products[column][i1] = dot(row, columns[column]);
            }
        }
    });
    return products;
}

/// A few results may all cancel to near zero by chance, which says nothing against a kernel. This
/// is their sum of squares on average, had every term a random sign.
double typicalSignal(const Node& node, const std::vector<Batch>& batches) {
    const Weights weights(node);
    double signal = 0;
    for (const Batch& batch : batches) {
        for (int64_t i1 = 0; i1 < weights.ne[1]; ++i1) {
            Row row;
            weights.read({i1, batch.matrix.i2, batch.matrix.i3}, row);
            for (const RowIndex index : batch.columns) {
                Row terms = node.source(1).read(index);
                std::ranges::transform(terms, row, terms.begin(), std::multiplies());
                signal += dot(terms, terms);
            }
        }
    }
    return signal;
}

class ProductSketch : public Reference {
public:
    explicit ProductSketch(const Node& node) : m_layout(node.tensor), m_batches(batchesOf(node)) {
        const Weights weights(node);
        const int64_t rows = weights.ne[1] * std::ssize(m_batches);
        m_sums =
            std::max({int64_t{2}, kLeastSamples / rows, kAffordableWork / rows / weights.ne[0]});
        for (const Batch& batch : m_batches) {
            m_expected.push_back(
                timesMatrix(weights, batch.matrix, sumsOf(node.source(1), batch, m_sums)));
        }
        m_leastSignal = m_layout.elements() < kEnoughResults ? typicalSignal(node, m_batches) : 0;
    }

    double nmse(const std::byte* output) const override {
        ErrorSum error;
        for (size_t batch = 0; batch < m_batches.size(); ++batch) {
            const auto actual = sumsOf({m_layout, output}, m_batches[batch], m_sums);
            for (size_t sum = 0; sum < actual.size(); ++sum) {
                error.add(m_expected[batch][sum], actual[sum]);
            }
        }
        return error.nmse(m_leastSignal);
    }

private:
    Tensor m_layout;
    std::vector<Batch> m_batches;
    size_t m_sums = 0;
    double m_leastSignal = 0;
    std::vector<std::vector<Row>> m_expected;
};

} // namespace

void multiply(const Node& node) {
    for (const Batch& batch : batchesOf(node)) {
        const auto products = timesMatrix(Weights(node), batch.matrix,
                                          sumsOf(node.source(1), batch, batch.columns.size()));
        for (size_t column = 0; column < products.size(); ++column) {
            node.write(batch.columns[column], products[column]);
        }
    }
}

std::unique_ptr<Reference> sketchProduct(const Node& node) {
    return std::make_unique<ProductSketch>(node);
}

} // namespace opscope::reference
