#pragma once

#include "kernels/cpu/ops/task.h"

namespace opscope::cpu {

/// Walks up to three tensors in step, in as few and as long runs as their strides allow.
class LoopNest {
public:
    using Offsets = std::array<size_t, 3>;
    struct Axis {
        int64_t size = 1;
        Offsets strides{};
    };

    /// The most values in one run.
    static constexpr int64_t kRunValues = 2048;

    /// Axes come innermost first. One step on the first is `unit` values, a whole block.
    explicit LoopNest(std::span<const Axis> axes, int64_t unit = 1);

    /// The bytes between steps of a run.
    size_t innerStride(int tensor) const { return m_axes.front().strides[tensor]; }

    /// Calls `body(offsets, values)` for every run, on as many threads as that is worth.
    /// `cost` is that of one value, relative to an addition.
    void forEachRun(Pool& pool, int64_t cost, auto body) const {
        const int64_t grain = divideUp(kGrainValues / cost, m_runSteps * m_unit + kStartValues);
        pool.share(m_runs, grain, [this, body](int /*thread*/, int64_t begin, int64_t end) {
            Cursor cursor = cursorAt(begin);
            for (int64_t run = begin; run < end; ++run) {
                body(cursor.offsets,
                     std::min(m_runSteps, m_axes[0].size - cursor.places[0]) * m_unit);
                advance(cursor);
            }
        });
    }

private:
    static constexpr size_t kMostAxes = 9;

    struct Cursor {
        std::array<int64_t, kMostAxes> places{};
        Offsets offsets{};
    };

    void tileTransposition();
    Cursor cursorAt(int64_t run) const;

    void advance(Cursor& cursor) const {
        for (size_t axis = 0; axis < m_axes.size(); ++axis) {
            int64_t move = axis == 0 ? m_runSteps : 1;
            const bool wraps = cursor.places[axis] + move >= m_axes[axis].size;
            move = wraps ? -cursor.places[axis] : move;
            cursor.places[axis] += move;
            for (size_t tensor = 0; tensor < cursor.offsets.size(); ++tensor) {
                cursor.offsets[tensor] += move * m_axes[axis].strides[tensor];
            }
            if (!wraps) {
                return;
            }
        }
    }

    std::vector<Axis> m_axes;
    int64_t m_unit;
    int64_t m_runSteps;
    int64_t m_runs;
};

} // namespace opscope::cpu
