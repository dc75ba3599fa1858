// MUL_MAT and MUL_MAT_ID. Both come down to batches: one matrix, and the columns that it
// multiplies.

#include "kernels/cpu/ops/task.h"
#include "kernels/quant/half.h"

#include <numeric>

namespace opscope::cpu {
namespace {

/// The most columns in one piece of work, so that its sums stay in the second-level cache.
constexpr int64_t kPieceColumns = 512;
/// With more columns than this, interleaving the rows as they are read costs next to nothing.
constexpr int64_t kColumnsWorthPacking = 64;
/// A thread is woken for no fewer multiplications than this.
constexpr int64_t kGrainProducts = 1 << 16;

struct Piece {
    int64_t matrix;
    int64_t firstRow;
    int64_t rows;
    int64_t firstColumn;
    int64_t columns;
};

class ProductTask : public Task {
public:
    explicit ProductTask(const Node& node)
        : Task(node), m_weights(node.source(0)), m_inputs(node.source(1)), m_out(node.result()),
          m_type(*m_weights.kernels), m_depth(m_weights.ne[0]),
          m_matrices(m_weights.ne[2] * m_weights.ne[3]), m_columns(m_out.rows()),
          m_targets(m_out.rows()), m_matrixOf(m_out.rows()), m_ends(m_matrices),
          m_scratch(m_kernels.productScratch, m_pool.threads()),
          m_sums(floatsPerThread(m_kernels.productRows * std::min(kPieceColumns, m_out.rows()))) {
        require(m_type.multiply != nullptr, "the weights must not be integers");
        require(m_weights.hasDenseRows(), "the weights must not be transposed");
        if (node.optionalSource(2)) {
            m_experts = node.indices(2);
        }
        allocateStaging();
        const OpscopeTensor& weights = *sourceOf(node.job, node.tensor, 0);
        const OpscopeTensor& owner =
            weights.viewOf < 0 ? weights : node.job.tensors[weights.viewOf];
        if (node.job.modelWeights != 0 && owner.isWeight != 0 && owner.isWritten == 0 &&
            m_type.pack != nullptr && m_out.rows() <= kColumnsWorthPacking * m_matrices) {
            pack(node.job.copies);
        }
        if (!m_experts) {
            plan(0);
        }
    }

    void run(int copy) override {
        if (m_experts) {
            plan(copy);
        }
        if (m_staged) {
            stage(copy);
        }
        m_pool.share(
            std::ssize(m_pieces), m_grain, [=, this](int thread, int64_t begin, int64_t end) {
                for (const Piece& piece : std::span(m_pieces).subspan(begin, end - begin)) {
                    multiply(piece, copy, thread);
                }
            });
    }

private:
    Matrix matrixAt(int copy, int64_t matrix, int64_t firstRow, int64_t rows) const {
        const RowIndex index = m_weights.ne[3] == 1 ? RowIndex{firstRow, matrix}
                                                    : RowIndex{firstRow, matrix % m_weights.ne[2],
                                                               matrix / m_weights.ne[2]};
        return {m_weights.row(copy, index), m_weights.nb[1], rows, m_depth};
    }

    std::byte* packedAt(int copy, int64_t matrix, int64_t row) const {
        return m_packed.part(copy * m_matrices + matrix) + row * m_packedRowBytes;
    }

    void pack(int copies) {
        const int64_t lanes = m_kernels.lanes;
        const int64_t vectors = divideUp(m_weights.ne[1], lanes);
        m_packedRowBytes = m_weights.type->rowBytes(m_depth);
        m_packed = Buffer(vectors * lanes * m_packedRowBytes, copies * m_matrices);
        m_pool.share(copies * m_matrices * vectors, 1,
                     [&](int /*thread*/, int64_t begin, int64_t end) {
                         for (int64_t item = begin; item < end; ++item) {
                             const int64_t row = item % vectors * lanes;
                             const int64_t matrix = item / vectors % m_matrices;
                             const auto copy = static_cast<int>(item / vectors / m_matrices);
                             m_type.pack(matrixAt(copy, matrix, row, m_weights.ne[1] - row),
                                         packedAt(copy, matrix, row));
                         }
                     });
    }

    /// Columns are staged chunk by chunk: all columns' first chunks, then all their second ones.
    void allocateStaging() {
        if (m_type.quantise != nullptr) {
            m_chunkValues = std::min(m_depth, m_kernels.chunkValues);
            m_chunkBytes = m_chunkValues / 32 * m_type.activationBytes;
            m_spare = floatsPerThread(m_chunkValues);
        } else if (!m_inputs.hasFloatRows() || m_inputs.copyStride != 0) {
            m_chunkValues = m_depth;
            m_chunkBytes = roundUp(m_depth, m_kernels.lanes) * sizeof(float);
        } else {
            return;
        }
        require(m_chunkValues % m_inputs.type->blockValues == 0,
                "the two types' blocks do not fit");
        m_chunkStride = m_chunkBytes * m_inputs.rows();
        m_staged = Buffer(m_chunkStride * divideUp(m_depth, m_chunkValues), 1);
    }

    void stage(int copy) const {
        const int64_t chunks = divideUp(m_depth, m_chunkValues);
        const size_t inputChunkBytes = m_chunkValues / m_inputs.type->blockValues * m_inputs.nb[0];
        const int64_t grain = divideUp(kGrainValues / 2, m_chunkValues);
        m_pool.share(
            m_inputs.rows() * chunks, grain, [=, this](int thread, int64_t begin, int64_t end) {
                int64_t column = begin / chunks;
                m_inputs.forRows(column, divideUp(end, chunks), [&](RowIndex index) {
                    const int64_t last = std::min(chunks, end - column * chunks);
                    for (int64_t chunk = std::max<int64_t>(0, begin - column * chunks);
                         chunk < last; ++chunk) {
                        stageChunk(m_inputs.row(copy, index) + chunk * inputChunkBytes,
                                   std::min(m_chunkValues, m_depth - chunk * m_chunkValues),
                                   m_staged.part(0) + chunk * m_chunkStride + column * m_chunkBytes,
                                   thread);
                    }
                    ++column;
                });
            });
    }

    void stageChunk(const std::byte* from, int64_t count, std::byte* to, int thread) const {
        if (m_type.quantise != nullptr) {
            m_type.quantise(m_inputs.read(from, count, m_spare.part<float>(thread)), count, to);
        } else if (m_inputs.hasFloatRows()) {
            std::memcpy(to, from, count * sizeof(float));
        } else {
            m_inputs.read(from, count, reinterpret_cast<float*>(to));
        }
    }

    int64_t matrixFor(int copy, RowIndex column) const {
        if (m_experts) {
            return loadAs<int32_t>(m_experts->row(copy, {column.i2}) +
                                   column.i1 * m_experts->nb[0]);
        }
        return column.i3 / (m_out.ne[3] / m_weights.ne[3]) * m_weights.ne[2] +
               column.i2 / (m_out.ne[2] / m_weights.ne[2]);
    }

    /// Sorts the columns by matrix, and cuts the work into pieces.
    void plan(int copy) {
        std::ranges::fill(m_ends, 0);
        auto matrix = m_matrixOf.begin();
        m_out.forRows(0, m_out.rows(), [&](RowIndex column) {
            *matrix = matrixFor(copy, column);
            ++m_ends.at(*matrix++);
        });
        const int64_t used = m_matrices - std::ranges::count(m_ends, 0);
        std::exclusive_scan(m_ends.begin(), m_ends.end(), m_ends.begin(), int64_t{0});
        matrix = m_matrixOf.begin();
        m_out.forRows(0, m_out.rows(), [&](RowIndex column) {
            const int64_t place = m_ends[*matrix++]++;
            const RowIndex input = m_inputs.wrapped(column);
            const int64_t number =
                input.i1 + m_inputs.ne[1] * (input.i2 + m_inputs.ne[2] * input.i3);
            m_columns[place] =
                m_staged ? m_staged.part(0) + number * m_chunkBytes : m_inputs.row(0, input);
            m_targets[place] = m_out.offsetOf(column);
        });
        cutPieces(used);
    }

    void cutPieces(int64_t usedMatrices) {
        const int64_t rows = m_weights.ne[1];
        const int64_t typicalColumns = m_out.rows() / usedMatrices;
        // Fetching and decoding a weight costs about as much as two products with it.
        const int64_t work = rows * m_depth * (m_out.rows() + 2 * usedMatrices);
        // Plain rows are transposed side by side, which memory dislikes. Only many columns repay
        // it.
        const bool isTransposed = m_type.quantise == nullptr && typicalColumns > kFewColumns;
        // Several pieces a thread even out their ends, but smaller pieces reuse less.
        const int64_t perThread = isTransposed ? 2 : 16;
        const int64_t threads = std::clamp<int64_t>(work / kGrainProducts, 1, m_pool.threads());
        const int64_t wanted =
            threads == 1 ? 1 : threads * std::min(work / kGrainProducts / threads, perThread);
        const int64_t perMatrix = divideUp(wanted, usedMatrices);
        const int64_t rowStep = typicalColumns > 1 ? m_kernels.tileRows : m_kernels.lanes;
        const int64_t mostRows =
            std::min(m_kernels.productRows, isTransposed ? typicalColumns : rows);
        const int64_t pieceRows = roundUp(std::min(mostRows, divideUp(rows, perMatrix)), rowStep);
        const int64_t columnParts =
            divideUp(divideUp(std::min<int64_t>(wanted, m_pool.threads()), usedMatrices),
                     divideUp(rows, pieceRows));

        m_pieces.clear();
        int64_t first = 0;
        for (int64_t matrix = 0; matrix < m_matrices; first = m_ends[matrix++]) {
            const int64_t end = m_ends[matrix];
            if (first == end) {
                continue;
            }
            const int64_t parts = std::max(columnParts, divideUp(end - first, kPieceColumns));
            const int64_t pieceColumns = roundUp(divideUp(end - first, parts), 4);
            for (int64_t column = first; column < end; column += pieceColumns) {
                for (int64_t row = 0; row < rows; row += pieceRows) {
                    m_pieces.push_back({matrix, row, std::min(pieceRows, rows - row), column,
                                        std::min(pieceColumns, end - column)});
                }
            }
        }
        m_grain = divideUp(kGrainProducts * std::ssize(m_pieces), work);
    }

    void multiply(const Piece& piece, int copy, int thread) const {
        Product product{.weights = matrixAt(copy, piece.matrix, piece.firstRow, piece.rows),
                        .isPacked = static_cast<bool>(m_packed),
                        .columns = std::span(m_columns).subspan(piece.firstColumn, piece.columns),
                        .chunkStride = m_chunkStride,
                        .out = m_sums.part<float>(thread),
                        .outStride = roundUp(piece.rows, 16),
                        .scratch = m_scratch.part(thread)};
        if (m_packed) {
            product.weights.data = packedAt(copy, piece.matrix, piece.firstRow);
            product.weights.stride = m_packedRowBytes;
        }
        m_type.multiply(product);
        std::byte* out = m_out.data(copy) + piece.firstRow * m_out.nb[0];
        for (int64_t column = 0; column < piece.columns; ++column) {
            m_out.write(product.out + column * product.outStride, piece.rows,
                        out + m_targets[piece.firstColumn + column]);
        }
    }

    Operand m_weights;
    Operand m_inputs;
    Operand m_out;
    std::optional<Operand> m_experts;
    const TypeKernels& m_type;
    int64_t m_depth;
    int64_t m_matrices;

    std::vector<const std::byte*> m_columns; ///< Sorted by matrix.
    std::vector<size_t> m_targets;           ///< Where each of those goes in the result.
    std::vector<int64_t> m_matrixOf;         ///< In the order of the result.
    std::vector<int64_t> m_ends;             ///< Where each matrix's columns end.
    std::vector<Piece> m_pieces;
    int64_t m_grain = 1;

    Buffer m_packed;
    size_t m_packedRowBytes = 0;
    Buffer m_staged;
    int64_t m_chunkValues = 0;
    size_t m_chunkBytes = 0;
    size_t m_chunkStride = 0;
    Buffer m_spare;
    Buffer m_scratch;
    Buffer m_sums;
};

} // namespace

TaskPointer makeProductTask(const Node& node) { return std::make_unique<ProductTask>(node); }

} // namespace opscope::cpu
