#include "kernels/cpu/ops/task.h"
#include "kernels/quant/half.h"
#include "kernels/reference/position_encoding.h"

namespace opscope::cpu {
namespace {

/// An op that makes each row of its result from the same row of its first source.
class RowTask : public Task {
protected:
    RowTask(const Node& node, const Node& last)
        : Task(node), m_x(node.source(0)), m_out(last.result()),
          m_spare(floatsPerThread(m_x.ne[0])) {}

    /// Calls `body(thread, index, x, out)`, where `out` may be `x`.
    void mapRows(int copy, auto body) const {
        forEachRow(m_out, [=, this](int thread, RowIndex index) {
            auto* spare = m_spare.part<float>(thread);
            std::byte* to = m_out.row(copy, index);
            float* out = m_out.target(to, spare);
            body(thread, index, m_x.read(m_x.row(copy, index), width(), spare), out);
            m_out.write(out, width(), to);
        });
    }

    /// The row of an optional source that goes with a row of the result.
    const float* rowOf(const std::optional<Operand>& source, int copy, RowIndex index,
                       float* spare) const {
        return source ? source->read(source->row(copy, source->wrapped(index)), width(), spare)
                      : nullptr;
    }

    int64_t width() const { return m_x.ne[0]; }

    Operand m_x;
    Operand m_out;

private:
    Buffer m_spare;
};

class RmsNormTask : public RowTask {
public:
    RmsNormTask(const Node& node, const Node* scaling)
        : RowTask(node, scaling != nullptr ? *scaling : node), m_epsilon(node.param("eps")),
          m_weights(scaling != nullptr ? scaling->optionalSource(1) : std::nullopt),
          m_weightRows(floatsPerThread(width())) {}

    void run(int copy) override {
        mapRows(copy, [=, this](int thread, RowIndex index, const float* x, float* out) {
            const float* weights = rowOf(m_weights, copy, index, m_weightRows.part<float>(thread));
            m_kernels.rows.rmsNorm(x, weights, out, width(), m_epsilon);
        });
    }

private:
    float m_epsilon;
    std::optional<Operand> m_weights;
    Buffer m_weightRows;
};

class SoftMaxTask : public RowTask {
public:
    explicit SoftMaxTask(const Node& node)
        : RowTask(node, node), m_mask(node.optionalSource(1)), m_sinks(node.optionalSource(2)),
          m_scale(node.param("scale", 1)), m_slopes(maskSlopes(node)),
          m_weights(floatsPerThread(width())) {
        require(!m_sinks || m_sinks->hasFloatRows(), "sinks must be f32");
    }

    void run(int copy) override {
        const RowKernels& rows = m_kernels.rows;
        mapRows(copy, [this, copy, &rows](int thread, RowIndex index, const float* x, float* out) {
            auto* weights = m_weights.part<float>(thread);
            const Logits logits{.scale = m_scale,
                                .slope = m_slopes[index.i2],
                                .mask = rowOf(m_mask, copy, index, weights)};
            float top = rows.makeLogits(x, weights, width(), logits);
            float total = 0;
            if (m_sinks) {
                const auto sink = loadAs<float>(m_sinks->data(copy) + index.i2 * sizeof(float));
                top = std::max(top, sink);
                total = std::exp(sink - top);
            }
            total += rows.exponentiate(weights, width(), top);
            rows.scale(weights, out, width(), 1 / total);
        });
    }

private:
    std::optional<Operand> m_mask;
    std::optional<Operand> m_sinks;
    float m_scale;
    std::vector<float> m_slopes;
    Buffer m_weights;
};

class RopeTask : public RowTask {
public:
    explicit RopeTask(const Node& node)
        : RowTask(node, node), m_positions(node.indices(1)), m_factors(node.optionalSource(2)),
          m_plan([&](const char* name,
                     double absent) { return paramValue(node.tensor, name, absent); },
                 paramValues(node.tensor, "sections")),
          m_pairs(std::ssize(m_plan.frequencies)), m_padded(roundUp(2 * m_pairs, m_kernels.lanes)),
          m_tables(floatsPerThread(3 * m_padded)), m_tokens(sizeof(Token), m_pool.threads()) {
        require(!m_factors || m_factors->hasFloatRows(), "frequency factors must be f32");
        require(m_plan.first + 2 * m_pairs <= width(), "n_dims is larger than a row");
        std::fill_n(m_tables.part<float>(0),
                    m_tables.part<float>(m_pool.threads()) - m_tables.part<float>(0), 0);
        for (int thread = 0; thread < m_pool.threads(); ++thread) {
            *m_tokens.part<Token>(thread) = {};
        }
    }

    void run(int copy) override {
        const auto thisRun = ++m_runs;
        const auto rotate =
            m_plan.areNeighbours ? m_kernels.rows.rotateNeighbours : m_kernels.rows.rotateHalves;
        mapRows(copy, [=, this](int thread, RowIndex index, const float* x, float* out) {
            auto* sines = m_tables.part<float>(thread);
            Token& known = *m_tokens.part<Token>(thread);
            if (const Token token{thisRun, index.i2}; token != known) {
                known = token;
                makeTables(copy, index.i2, sines);
            }
            if (out != x && 2 * m_pairs < width()) {
                std::copy_n(x, width(), out);
            }
            rotate(x + m_plan.first, out + m_plan.first, m_pairs, sines, sines + m_padded);
        });
    }

private:
    /// The run and the token that a thread's tables were made for. All heads share them.
    using Token = std::pair<int64_t, int64_t>;

    void makeTables(int copy, int64_t token, float* sines) const {
        float* angles = sines + 2 * m_padded;
        const std::byte* positions = m_positions.data(copy) + token * m_positions.nb[0];
        const size_t axisStride = m_x.ne[2] * m_positions.nb[0];
        const auto* factors =
            m_factors ? reinterpret_cast<const float*>(m_factors->data(copy)) : nullptr;
        const bool areNeighbours = m_plan.areNeighbours;
        for (int64_t pair = 0; pair < m_pairs; ++pair) {
            const auto position = loadAs<int32_t>(positions + m_plan.axes[pair] * axisStride);
            auto angle = static_cast<float>(position * m_plan.frequencies[pair]);
            angle = factors != nullptr ? angle / factors[pair] : angle;
            if (areNeighbours) {
                angles[2 * pair] = -angle;
                angles[2 * pair + 1] = angle;
            } else {
                angles[pair] = angle;
            }
        }
        m_kernels.rows.sinCos(angles, sines, sines + m_padded,
                              areNeighbours ? 2 * m_pairs : m_pairs,
                              static_cast<float>(m_plan.magnitude));
    }

    Operand m_positions;
    std::optional<Operand> m_factors;
    RopePlan m_plan;
    int64_t m_pairs;
    int64_t m_padded;
    Buffer m_tables; ///< Sines, cosines and angles.
    Buffer m_tokens;
    int64_t m_runs = 0;
};

} // namespace

TaskPointer makeRmsNormTask(const Node& node, const Node* scaling) {
    return std::make_unique<RmsNormTask>(node, scaling);
}
TaskPointer makeSoftMaxTask(const Node& node) { return std::make_unique<SoftMaxTask>(node); }
TaskPointer makeRopeTask(const Node& node) { return std::make_unique<RopeTask>(node); }

} // namespace opscope::cpu
