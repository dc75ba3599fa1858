#pragma once

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/pool.h"
#include "kernels/plugin/tensor_access.h"
#include "kernels/quant/types.h"

#include <algorithm>
#include <array>
#include <optional>

namespace opscope::cpu {

/// Throws a Refusal that says the graph is unsupported.
void require(bool holds, std::string_view reason);

/// A thread is woken for no fewer values than this.
constexpr int64_t kGrainValues = 8192;
/// Starting a row costs about as much as doing this many values.
constexpr int64_t kStartValues = 64;

/// A row's place on axes 1, 2 and 3.
struct RowIndex {
    int64_t i1 = 0;
    int64_t i2 = 0;
    int64_t i3 = 0;
};

/// A tensor, with the kernels for its type.
class Operand {
public:
    Operand(const OpscopeTensor& tensor, const Kernels& all);

    std::byte* data(int copy) const { return m_data + copy * copyStride; }
    size_t offsetOf(RowIndex index) const {
        return index.i1 * nb[1] + index.i2 * nb[2] + index.i3 * nb[3];
    }
    std::byte* row(int copy, RowIndex index) const { return data(copy) + offsetOf(index); }
    int64_t rows() const { return ne[1] * ne[2] * ne[3]; }
    RowIndex indexOf(int64_t row) const {
        return {row % ne[1], row / ne[1] % ne[2], row / ne[1] / ne[2]};
    }
    /// The index to read when this is repeated to fill a larger tensor.
    RowIndex wrapped(RowIndex index) const {
        const auto wrap = [](int64_t i, int64_t size) { return i < size ? i : i % size; };
        return {wrap(index.i1, ne[1]), wrap(index.i2, ne[2]), wrap(index.i3, ne[3])};
    }
    /// Calls `body(index)` for rows [begin, end).
    void forRows(int64_t begin, int64_t end, auto body) const {
        RowIndex index = begin == 0 ? RowIndex{} : indexOf(begin);
        for (int64_t left = end - begin; left > 0; --left) {
            body(index);
            if (++index.i1 == ne[1]) {
                index.i1 = 0;
                if (++index.i2 == ne[2]) {
                    index.i2 = 0;
                    ++index.i3;
                }
            }
        }
    }

    bool hasDenseRows() const { return nb[0] == type->blockBytes; }
    /// Whether rows can be used as they are.
    bool hasFloatRows() const { return m_isFloat && nb[0] == sizeof(float); }

    /// `count` values as floats: where they are, or else converted into `spare`.
    const float* read(const std::byte* from, int64_t count, float* spare) const {
        if (hasFloatRows()) {
            return reinterpret_cast<const float*>(from);
        }
        if (type->isQuantised()) {
            kernels->decode({from, 0, 1, count}, spare, 0);
        } else {
            kernels->load(from, nb[0], count, spare);
        }
        return spare;
    }
    /// Where to compute values that are bound for `to`.
    float* target(std::byte* to, float* spare) const {
        return hasFloatRows() ? reinterpret_cast<float*>(to) : spare;
    }
    void write(const float* values, int64_t count, std::byte* to) const {
        if (static_cast<const void*>(values) != to) {
            kernels->store(values, count, to, nb[0]);
        }
    }

    std::array<int64_t, 4> ne;
    std::array<size_t, 4> nb;
    size_t copyStride;
    const TypeInfo* type;
    const TypeKernels* kernels = nullptr; ///< Null for a type that can only be moved.

private:
    std::byte* m_data;
    bool m_isFloat;
};

/// One op of a job, and what there is to run it with. Valid during prepare only.
struct Node {
    const OpscopeJob& job;
    const OpscopeTensor& tensor;
    const Kernels& kernels;
    Pool& pool;

    /// These three refuse a type that cannot be read, or written, as floats.
    Operand source(int slot) const;
    std::optional<Operand> optionalSource(int slot) const;
    Operand result() const;
    /// A source of i32.
    Operand indices(int slot) const;
    float param(std::string_view name, double absent = 0) const {
        return static_cast<float>(paramValue(tensor, name, absent));
    }
};

/// A prepared op.
class Task {
public:
    explicit Task(const Node& node) : m_kernels(node.kernels), m_pool(node.pool) {}
    virtual ~Task() = default;
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;

    /// Evaluates the op on one copy of the weights.
    virtual void run(int copy) = 0;

protected:
    /// Room for each thread, with `count` rounded up to whole vectors.
    Buffer floatsPerThread(int64_t count) const {
        return {roundUp(count, m_kernels.lanes) * sizeof(float), m_pool.threads()};
    }
    /// Calls `body(thread, index)` for every row.
    void forEachRow(const Operand& tensor, auto body) const {
        const int64_t grain = divideUp(kGrainValues, tensor.ne[0] + kStartValues);
        m_pool.share(tensor.rows(), grain, [&tensor, body](int thread, int64_t begin, int64_t end) {
            tensor.forRows(begin, end, [&](RowIndex index) { body(thread, index); });
        });
    }

    const Kernels& m_kernels;
    Pool& m_pool;
};

using TaskPointer = std::unique_ptr<Task>;

TaskPointer makeElementTask(const Node& node, const ElementKernel& kernel);
TaskPointer makeCopyTask(const Node& node);
TaskPointer makeGetRowsTask(const Node& node);
/// `scaling` is null, or a MUL of the norm by rows of its own length, which is then done as well.
TaskPointer makeRmsNormTask(const Node& node, const Node* scaling);
TaskPointer makeSoftMaxTask(const Node& node);
TaskPointer makeRopeTask(const Node& node);
TaskPointer makeProductTask(const Node& node);
TaskPointer makeAttentionTask(const Node& node);

/// The factor on the mask for each head of the node's first source.
std::vector<float> maskSlopes(const Node& node);

} // namespace opscope::cpu
