#include "kernels/cpu/ops/loop_nest.h"
#include "kernels/quant/half.h"

namespace opscope::cpu {
namespace {

/// Moves runs of values from one tensor to another: as they are between equal types, and through
/// f32 otherwise.
struct Mover {
    Operand from;
    Operand to;

    /// `spare` has room for `count` floats.
    void move(const std::byte* source, int64_t count, std::byte* target, float* spare) const {
        if (from.type != to.type) {
            to.write(from.read(source, count, to.target(target, spare)), count, target);
        } else if (from.hasDenseRows() && to.hasDenseRows()) {
            std::memmove(target, source, from.type->rowBytes(count));
        } else if (from.type->blockBytes == 4) {
            moveEach<uint32_t>(source, count, target);
        } else if (from.type->blockBytes == 2) {
            moveEach<uint16_t>(source, count, target);
        } else if (from.type->blockBytes == 8) {
            moveEach<uint64_t>(source, count, target);
        } else {
            moveEach<uint8_t>(source, count, target);
        }
    }

    template <class T>
    void moveEach(const std::byte* source, int64_t count, std::byte* target) const {
        const size_t sourceStride = from.nb[0];
        const size_t targetStride = to.nb[0];
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; ++i) {
            storeAs(target + i * targetStride, loadAs<T>(source + i * sourceStride));
        }
    }
};

Mover moverOf(const Node& node) {
    const Mover same{{*sourceOf(node.job, node.tensor, 0), node.kernels},
                     {node.tensor, node.kernels}};
    return same.from.type == same.to.type ? same : Mover{node.source(0), node.result()};
}

struct Extent {
    int64_t size;
    size_t stride;
};

/// A tensor's axes, outermost first, merged where one continues another. The innermost counts in
/// units of `unit` values.
std::vector<Extent> extentsOf(const Operand& tensor, int64_t unit) {
    std::vector<Extent> extents{{tensor.ne[0] / tensor.type->blockValues, tensor.nb[0]}};
    for (size_t axis = 1; axis < 4; ++axis) {
        if (extents.front().size * extents.front().stride == tensor.nb[axis]) {
            extents.front().size *= tensor.ne[axis];
        } else if (tensor.ne[axis] > 1) {
            extents.insert(extents.begin(), {tensor.ne[axis], tensor.nb[axis]});
        }
    }
    const int64_t blocks = unit / tensor.type->blockValues;
    require(extents.back().size % blocks == 0, "rows must hold whole blocks of the other type");
    extents.back() = {extents.back().size / blocks, extents.back().stride * blocks};
    return extents;
}

/// Splits the axes of two shapes until they are the same. That always works if one has no gaps.
std::optional<LoopNest> commonNest(const Mover& mover) {
    const int64_t unit = mover.from.type->blockValues;
    std::array sides{extentsOf(mover.to, unit), extentsOf(mover.from, unit)};
    std::vector<LoopNest::Axis> axes;
    while (!sides[0].empty() && !sides[1].empty()) {
        const int64_t size = std::min(sides[0].back().size, sides[1].back().size);
        axes.push_back({size, {sides[0].back().stride, sides[1].back().stride}});
        for (auto& side : sides) {
            if (side.back().size % size != 0) {
                return std::nullopt;
            }
            side.back() = {side.back().size / size, side.back().stride * size};
            if (side.back().size == 1) {
                side.pop_back();
            }
        }
    }
    return LoopNest(axes, unit);
}

class CopyTask : public Task {
public:
    explicit CopyTask(const Node& node) : Task(node) {
        const Mover direct = moverOf(node);
        if (addStep(direct)) {
            return;
        }
        OpscopeTensor dense = node.tensor;
        dense.nb[0] = direct.to.type->blockBytes;
        dense.nb[1] = direct.to.type->rowBytes(dense.ne[0]);
        dense.nb[2] = dense.nb[1] * dense.ne[1];
        dense.nb[3] = dense.nb[2] * dense.ne[2];
        m_between = Buffer(dense.nb[3] * dense.ne[3], 1);
        dense.data = m_between.part(0);
        dense.copyStride = 0;
        addStep({direct.from, {dense, m_kernels}});
        addStep({{dense, m_kernels}, direct.to});
    }

    void run(int copy) override {
        for (const Step& step : m_steps) {
            const Mover& mover = step.mover;
            step.nest.forEachRun(m_pool, 1,
                                 [&mover, copy](const LoopNest::Offsets& offsets, int64_t count) {
                                     alignas(64) std::array<float, LoopNest::kRunValues> spare;
                                     mover.move(mover.from.data(copy) + offsets[1], count,
                                                mover.to.data(copy) + offsets[0], spare.data());
                                 });
        }
    }

private:
    struct Step {
        Mover mover;
        LoopNest nest;
    };

    bool addStep(Mover mover) {
        const auto nest = commonNest(mover);
        if (!nest) {
            return false;
        }
        mover.to.nb[0] =
            nest->innerStride(0) * mover.to.type->blockValues / mover.from.type->blockValues;
        mover.from.nb[0] = nest->innerStride(1);
        m_steps.push_back({mover, *nest});
        return true;
    }

    std::vector<Step> m_steps;
    Buffer m_between; ///< For shapes that cannot be walked in step.
};

class GetRowsTask : public Task {
public:
    explicit GetRowsTask(const Node& node)
        : Task(node), m_mover(moverOf(node)), m_picks(node.indices(1)),
          m_spare(floatsPerThread(m_mover.to.ne[0])) {}

    void run(int copy) override {
        const Operand& out = m_mover.to;
        forEachRow(out, [this, copy, &out](int thread, RowIndex index) {
            const std::byte* picks = m_picks.row(copy, {index.i2, index.i3});
            const auto pick = loadAs<int32_t>(picks + index.i1 * m_picks.nb[0]);
            m_mover.move(m_mover.from.row(copy, {pick, index.i2, index.i3}), out.ne[0],
                         out.row(copy, index), m_spare.part<float>(thread));
        });
    }

private:
    Mover m_mover;
    Operand m_picks;
    Buffer m_spare;
};

} // namespace

TaskPointer makeCopyTask(const Node& node) { return std::make_unique<CopyTask>(node); }
TaskPointer makeGetRowsTask(const Node& node) { return std::make_unique<GetRowsTask>(node); }

} // namespace opscope::cpu
