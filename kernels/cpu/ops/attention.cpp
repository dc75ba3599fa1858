// FLASH_ATTN_EXT. The queries that share a head of keys go through it together, a tile of keys at a
// time, and each keeps its largest logit and its total weight so far.

#include "kernels/cpu/ops/task.h"
#include "kernels/quant/half.h"

#include <cmath>

namespace opscope::cpu {
namespace {

constexpr int64_t kMostQueries = 96;
constexpr int64_t kTileKeys = 64;
/// Up to this many queries, values are converted as they are used rather than beforehand.
constexpr int64_t kFewQueries = 6;

/// Stands for minus infinity, which cannot be subtracted from itself.
constexpr float kLowest = -3e38F;

struct Progress {
    float top = kLowest;
    float total = 0;
};

/// Some of the queries for one head of keys.
struct QueryBlock {
    int64_t sequence;
    int64_t keyHead;
    int64_t first;
    int64_t count;
};

class AttentionTask : public Task {
public:
    explicit AttentionTask(const Node& node)
        : Task(node), m_queries(node.source(0)), m_keys(node.source(1)), m_values(node.source(2)),
          m_mask(node.optionalSource(3)), m_sinks(node.optionalSource(4)), m_out(node.result()),
          m_floats(*std::ranges::find(m_kernels.plainTypes, "f32", &TypeKernels::name)),
          m_slopes(maskSlopes(node)),
          m_logits{.scale = node.param("scale", 1), .cap = node.param("logit_softcap")},
          m_sharing(m_queries.ne[2] / m_keys.ne[2]), m_perHead(m_sharing * m_queries.ne[1]),
          m_keyStride(roundUp(m_keys.ne[0], m_kernels.lanes)),
          m_valueStride(roundUp(m_values.ne[0], m_kernels.lanes)) {
        for (const Operand* cache : {&m_keys, &m_values}) {
            require(cache->hasDenseRows() && !cache->type->isInteger,
                    "keys and values must be rows of floats or blocks");
        }
        require(m_keys.ne[2] == m_values.ne[2] && m_keys.ne[3] == m_values.ne[3],
                "keys and values must have the same heads");
        require(!m_sinks || m_sinks->hasFloatRows(), "sinks must be f32");
        require(!m_mask || !m_mask->type->isQuantised(), "the mask must not be quantised");

        const int64_t heads = m_keys.ne[2] * m_queries.ne[3];
        m_blockQueries = divideUp(m_perHead, divideUp(m_perHead, kMostQueries));
        m_blocksPerHead = divideUp(m_perHead, m_blockQueries);
        m_blocks = heads * m_blocksPerHead;
        // Too few blocks to keep every thread busy are split along the keys.
        const int64_t tiles = divideUp(m_keys.ne[1], kTileKeys);
        const int64_t threads = m_pool.threads();
        const int64_t wanted = m_blocks % threads == 0 ? 1 : divideUp(4 * threads, m_blocks);
        m_splitKeys = kTileKeys * std::max<int64_t>(2, divideUp(tiles, wanted));
        m_splits = divideUp(m_keys.ne[1], m_splitKeys);

        const int64_t states = m_splits > 1 ? m_blocks * m_splits : threads;
        m_mixed = Buffer(m_blockQueries * m_valueStride * sizeof(float), states);
        m_progress = Buffer(m_blockQueries * sizeof(Progress), states);
        m_queryRows = floatsPerThread(m_blockQueries * m_keyStride);
        m_scores = floatsPerThread((m_blockQueries + 1) * kTileKeys);
        m_scratch = Buffer(m_kernels.productScratch, threads);
        const int64_t decoded = std::max(m_keyStride, kTileKeys * m_valueStride);
        m_decoded = floatsPerThread(decoded);
        for (int thread = 0; thread < threads; ++thread) {
            std::fill_n(m_decoded.part<float>(thread), decoded, 0);
        }
    }

    void run(int copy) override {
        const int64_t work = m_blockQueries * std::min(m_splitKeys, m_keys.ne[1]) * m_keyStride;
        m_pool.share(m_blocks * m_splits, divideUp(2 * kGrainValues, work),
                     [&](int thread, int64_t begin, int64_t end) {
                         for (int64_t item = begin; item < end; ++item) {
                             const QueryBlock block = blockAt(item / m_splits);
                             attend(copy, thread, block, item % m_splits * m_splitKeys,
                                    m_splits > 1 ? item : thread);
                             if (m_splits == 1) {
                                 finish(copy, block, thread);
                             }
                         }
                     });
        if (m_splits > 1) {
            const int64_t grain = divideUp(kGrainValues, m_blockQueries * m_valueStride * m_splits);
            m_pool.share(m_blocks, grain, [&](int /*thread*/, int64_t begin, int64_t end) {
                for (int64_t block = begin; block < end; ++block) {
                    finish(copy, blockAt(block), block * m_splits);
                }
            });
        }
    }

private:
    QueryBlock blockAt(int64_t number) const {
        const int64_t head = number / m_blocksPerHead;
        const int64_t first = number % m_blocksPerHead * m_blockQueries;
        return {head / m_keys.ne[2], head % m_keys.ne[2], first,
                std::min(m_blockQueries, m_perHead - first)};
    }

    /// The heads of one token are neighbours, since they usually share a row of the mask.
    RowIndex queryAt(const QueryBlock& block, int64_t query) const {
        const int64_t number = block.first + query;
        return {number / m_sharing, block.keyHead * m_sharing + number % m_sharing, block.sequence};
    }

    /// What the loop over the keys needs to know of each query of a block.
    struct Queries {
        std::array<const std::byte*, kMostQueries> rows; ///< In the form that the keys multiply.
        std::array<const std::byte*, kMostQueries> weights;
        std::array<const std::byte*, kMostQueries> masks;
        std::array<float, kMostQueries> slopes;
    };

    void gather(int copy, int thread, const QueryBlock& block, Queries& queries) const {

        for (int64_t query = 0; query < block.count; ++query) {
            const RowIndex index = queryAt(block, query);
            const float* values = m_queries.read(m_queries.row(copy, index), m_queries.ne[0],
                                                 m_decoded.part<float>(thread));
            // Side by side, queries do not compete for the same sets of the cache.
            std::byte* row = m_queryRows.part(thread) + query * m_keyStride * sizeof(float);
            if (m_keys.type->isQuantised()) {
                m_keys.kernels->quantise(values, m_queries.ne[0], row);
            } else {
                std::memcpy(row, values, m_queries.ne[0] * sizeof(float));
            }
            queries.rows[query] = row;
            queries.weights[query] = m_scores.part(thread) + query * kTileKeys * sizeof(float);
            queries.masks[query] = m_mask ? m_mask->row(copy, m_mask->wrapped(index)) : nullptr;
            queries.slopes[query] = m_slopes[index.i2];
        }
    }

    void attend(int copy, int thread, const QueryBlock& block, int64_t firstKey,
                int64_t state) const {
        Queries queries;
        gather(copy, thread, block, queries);
        auto* scores = m_scores.part<float>(thread);
        float* maskSpare = scores + block.count * kTileKeys;
        auto* mixed = m_mixed.part<float>(state);
        auto* progress = m_progress.part<Progress>(state);
        std::fill_n(mixed, block.count * m_valueStride, 0);
        std::fill_n(progress, block.count, Progress{});

        const int64_t sequence = block.sequence / (m_queries.ne[3] / m_keys.ne[3]);
        const int64_t endKey = std::min(firstKey + m_splitKeys, m_keys.ne[1]);
        for (int64_t key = firstKey; key < endKey; key += kTileKeys) {
            const int64_t keys = std::min(kTileKeys, endKey - key);
            const auto tileOf = [&](const Operand& cache) {
                return Matrix{cache.row(copy, {key, block.keyHead, sequence}), cache.nb[1], keys,
                              cache.ne[0]};
            };
            const auto maskOf = [&](const std::byte* row) {
                return m_mask->read(row + key * m_mask->nb[0], keys, maskSpare);
            };
            const auto seesNothing = [&](const std::byte* row) {
                return m_kernels.rows.makeLogits(maskOf(row), maskSpare, keys, {}) < kLowest;
            };
            if (m_mask && std::all_of(queries.masks.begin(), queries.masks.begin() + block.count,
                                      seesNothing)) {
                continue;
            }
            m_keys.kernels->multiply(
                {.weights = tileOf(m_keys),
                 .columns = std::span(queries.rows).first(block.count),
                 .chunkStride = m_kernels.chunkValues / 32 * m_keys.kernels->activationBytes,
                 .out = scores,
                 .outStride = kTileKeys,
                 .scratch = m_scratch.part(thread)});
            Logits logits = m_logits;
            for (int64_t query = 0; query < block.count; ++query) {
                if (m_mask && (query == 0 || queries.masks[query] != queries.masks[query - 1])) {
                    logits.mask = maskOf(queries.masks[query]);
                }
                logits.slope = queries.slopes[query];
                weigh(scores + query * kTileKeys, keys, logits, progress[query],
                      mixed + query * m_valueStride);
            }
            mix({.weights = tileOf(m_values),
                 .columns = std::span(queries.weights).first(block.count),
                 .out = mixed,
                 .outStride = m_valueStride},
                thread);
        }
    }

    void mix(Product product, int thread) const {
        Matrix& values = product.weights;
        if (!m_values.type->isQuantised() && m_valueStride == values.width &&
            std::ssize(product.columns) <= kFewQueries) {
            m_values.kernels->mixRows(product);
            return;
        }
        m_values.kernels->decode(values, m_decoded.part<float>(thread), m_valueStride);
        values = {m_decoded.part(thread), m_valueStride * sizeof(float), values.rows,
                  m_valueStride};
        m_floats.mixRows(product);
    }

    /// Turns scores into weights, and brings what was mixed before to the same scale.
    void weigh(float* scores, int64_t keys, const Logits& logits, Progress& progress,
               float* mixed) const {
        const float top = m_kernels.rows.makeLogits(scores, scores, keys, logits);
        if (top > progress.top) {
            if (progress.total > 0) {
                const float factor = std::exp(progress.top - top);
                m_kernels.rows.scale(mixed, mixed, m_valueStride, factor);
                progress.total *= factor;
            }
            progress.top = top;
        }
        progress.total += m_kernels.rows.exponentiate(scores, keys, progress.top);
    }

    /// Joins the splits of a block, whose states start at `state`, and writes its rows.
    void finish(int copy, const QueryBlock& block, int64_t state) const {
        for (int64_t query = 0; query < block.count; ++query) {
            const RowIndex index = queryAt(block, query);
            const auto progressOf = [&](int64_t split) {
                return m_progress.part<Progress>(state + split)[query];
            };
            const float sink =
                m_sinks ? loadAs<float>(m_sinks->data(copy) + index.i2 * sizeof(float)) : kLowest;
            float top = sink;
            for (int64_t split = 0; split < m_splits; ++split) {
                top = std::max(top, progressOf(split).top);
            }
            float total = m_sinks ? std::exp(sink - top) : 0;
            for (int64_t split = 0; split < m_splits; ++split) {
                total += progressOf(split).total * std::exp(progressOf(split).top - top);
            }
            float* row = m_mixed.part<float>(state) + query * m_valueStride;
            for (int64_t split = 0; split < m_splits; ++split) {
                float* part = m_mixed.part<float>(state + split) + query * m_valueStride;
                m_kernels.rows.scale(part, part, m_valueStride,
                                     total > 0 ? std::exp(progressOf(split).top - top) / total : 0);
                if (split > 0) {
                    m_kernels.rows.add(part, row, m_valueStride);
                }
            }
            m_out.write(row, m_out.ne[0], m_out.row(copy, {index.i2, index.i1, index.i3}));
        }
    }

    Operand m_queries;
    Operand m_keys;
    Operand m_values;
    std::optional<Operand> m_mask;
    std::optional<Operand> m_sinks;
    Operand m_out;
    const TypeKernels& m_floats;
    std::vector<float> m_slopes;
    Logits m_logits;
    int64_t m_sharing; ///< Heads of queries for each head of keys.
    int64_t m_perHead; ///< Queries for each head of keys.
    int64_t m_keyStride;
    int64_t m_valueStride;
    int64_t m_blockQueries = 0;
    int64_t m_blocksPerHead = 0;
    int64_t m_blocks = 0;
    int64_t m_splitKeys = 0;
    int64_t m_splits = 0;

    Buffer m_mixed;    ///< For each split of each block, or for each thread if there are no splits.
    Buffer m_progress; ///< Likewise.
    Buffer m_queryRows;
    Buffer m_scores; ///< With one more row, for the mask.
    Buffer m_decoded;
    Buffer m_scratch;
};

} // namespace

TaskPointer makeAttentionTask(const Node& node) { return std::make_unique<AttentionTask>(node); }

} // namespace opscope::cpu
