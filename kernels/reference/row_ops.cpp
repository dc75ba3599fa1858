#include "kernels/reference/node.h"
#include "kernels/reference/parallel.h"
#include "kernels/reference/position_encoding.h"

namespace opscope::reference {
namespace {

/// Adds the mask to scores and normalises them, as SOFT_MAX and FLASH_ATTN_EXT both do.
class Weighting {
public:
    /// The sinks follow the mask among the node's sources.
    Weighting(const Node& node, size_t maskSlot)
        : m_heads(node.source(0).ne[2]), m_maxBias(node.param("max_bias")),
          m_sinks(node.has(maskSlot + 1) ? node.source(maskSlot + 1).read() : Row{}) {
        if (node.has(maskSlot)) {
            m_mask = node.source(maskSlot);
        }
    }

    void apply(RowIndex query, Row& scores) const {
        if (m_mask) {
            addScaled(scores, alibiSlope(m_maxBias, query.i2, m_heads), m_mask->read(query));
        }
        const double sink = m_sinks.empty() ? -HUGE_VAL : m_sinks[query.i2];
        const double top = std::max(sink, std::ranges::max(scores));
        double total = std::exp(sink - top);
        for (double& score : scores) {
            score = std::exp(score - top);
            total += score;
        }
        for (double& score : scores) {
            score /= total;
        }
    }

private:
    int64_t m_heads;
    double m_maxBias;
    Row m_sinks;
    std::optional<Rows> m_mask;
};

std::vector<Row> matrixOf(const Rows& rows, int64_t i2, int64_t i3) {
    std::vector<Row> matrix(rows.ne[1]);
    for (int64_t i1 = 0; i1 < rows.ne[1]; ++i1) {
        rows.read({i1, i2, i3}, matrix[i1]);
    }
    return matrix;
}

} // namespace

void getRows(const Node& node) {
    const Rows table = node.source(0);
    const Rows picks = node.source(1);
    std::vector<Row> picked(picks.count());
    for (int64_t row = 0; row < picks.count(); ++row) {
        picks.read(picks.indexOf(row), picked[row]);
    }
    node.makeRows([&](RowIndex index, Row& row) {
        const double pick = picked[index.i3 * picks.ne[1] + index.i2][index.i1];
        table.read({static_cast<int64_t>(pick), index.i2, index.i3}, row);
    });
}

void copy(const Node& node) {
    const Rows source = node.source(0);
    const Rows result = node.result();
    Row pending;
    Row row;
    int64_t written = 0;
    for (int64_t number = 0; number < source.count(); ++number) {
        source.read(source.indexOf(number), row);
        pending.insert(pending.end(), row.begin(), row.end());
        auto next = pending.begin();
        for (; pending.end() - next >= result.ne[0]; next += result.ne[0]) {
            node.write(result.indexOf(written++), {next, next + result.ne[0]});
        }
        pending.erase(pending.begin(), next);
    }
}

void rmsNorm(const Node& node) {
    const Rows source = node.source(0);
    const double epsilon = node.param("eps");
    node.makeRows([&](RowIndex index, Row& row) {
        source.read(index, row);
        const double root = std::sqrt(dot(row, row) / static_cast<double>(row.size()) + epsilon);
        for (double& value : row) {
            value /= root;
        }
    });
}

void softMax(const Node& node) {
    const Rows source = node.source(0);
    const Weighting weighting(node, 1);
    const double scale = node.param("scale", 1);
    node.makeRows([&](RowIndex index, Row& row) {
        source.read(index, row);
        for (double& value : row) {
            value *= scale;
        }
        weighting.apply(index, row);
    });
}

void rope(const Node& node) {
    const Rows source = node.source(0);
    const RopePlan plan([&](const char* name, double absent) { return node.param(name, absent); },
                        node.params("sections"));
    const auto pairs = std::ssize(plan.frequencies);
    const Row positions = node.source(1).read();
    const Row factors = node.has(2) ? node.source(2).read() : Row(pairs, 1);
    node.makeRows([&](RowIndex index, Row& row) {
        source.read(index, row);
        for (int64_t pair = 0; pair < pairs; ++pair) {
            const double position = positions[plan.axes[pair] * source.ne[2] + index.i2];
            const double angle = position * plan.frequencies[pair] / factors[pair];
            double& x = row[plan.first + (plan.areNeighbours ? 2 * pair : pair)];
            double& y = row[plan.first + (plan.areNeighbours ? 2 * pair + 1 : pair + pairs)];
            const double turnedX = x * std::cos(angle) - y * std::sin(angle);
            y = plan.magnitude * (x * std::sin(angle) + y * std::cos(angle));
            x = plan.magnitude * turnedX;
        }
    });
}

void flashAttention(const Node& node) {
    const Rows queries = node.source(0);
    const Rows keys = node.source(1);
    const Rows values = node.source(2);
    const Weighting weighting(node, 3);
    const double scale = node.param("scale", 1);
    const double cap = node.param("logit_softcap");
    const int64_t cost = keys.ne[1] * (keys.ne[0] + values.ne[0]);
    inParallel(queries.count(), cost, [&](int64_t begin, int64_t end) {
        // Neighbouring heads share their keys and values, which are decoded once for all of them.
        struct Cached {
            std::pair<int64_t, int64_t> place{-1, -1};
            std::vector<Row> matrix;
        } cachedKeys, cachedValues;
        const auto matrixFor = [&](RowIndex query, const Rows& rows, Cached& cached) -> auto& {
            const std::pair place{query.i2 / (queries.ne[2] / rows.ne[2]),
                                  query.i3 / (queries.ne[3] / rows.ne[3])};
            if (place != cached.place) {
                cached = {place, matrixOf(rows, place.first, place.second)};
            }
            return cached.matrix;
        };
        for (int64_t number = begin; number < end; ++number) {
            const RowIndex index = queries.indexOf(number);
            const Row query = queries.read(index);
            Row scores;
            for (const Row& key : matrixFor(index, keys, cachedKeys)) {
                const double score = scale * dot(query, key);
                scores.push_back(cap != 0 ? cap * std::tanh(score / cap) : score);
            }
            weighting.apply(index, scores);
            Row mixed;
            const auto& matrix = matrixFor(index, values, cachedValues);
            for (size_t key = 0; key < scores.size(); ++key) {
                addScaled(mixed, scores[key], matrix[key]);
            }
            node.write({index.i2, index.i1, index.i3}, mixed);
        }
    });
}

} // namespace opscope::reference
