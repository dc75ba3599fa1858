#include "kernels/cpu/ops/loop_nest.h"

namespace opscope::cpu {
namespace {

bool continues(const LoopNest::Axis& inner, const LoopNest::Axis& outer) {
    return std::ranges::equal(inner.strides, outer.strides, [&](size_t stride, size_t next) {
        return stride * inner.size == next;
    });
}

} // namespace

LoopNest::LoopNest(std::span<const Axis> axes, int64_t unit) : m_axes{axes.front()}, m_unit(unit) {
    for (const Axis& axis : axes.subspan(1)) {
        if (axis.size == 1) {
            continue;
        }
        if (continues(m_axes.back(), axis)) {
            m_axes.back().size *= axis.size;
        } else if (m_axes.back().size == 1 && unit == 1) {
            m_axes.back() = axis;
        } else {
            m_axes.push_back(axis);
        }
    }
    if (unit == 1) {
        tileTransposition();
    }
    m_runSteps = std::min(m_axes[0].size, kRunValues / unit);
    m_runs = divideUp(m_axes[0].size, m_runSteps);
    for (const Axis& axis : std::span(m_axes).subspan(1)) {
        m_runs *= axis.size;
    }
}

/// Where a run takes one value from each cache line of a tensor, shortens the runs and moves that
/// tensor's own inner axis next, so that the rest of each line is used while it is still there.
void LoopNest::tileTransposition() {
    constexpr size_t lineBytes = 64;
    for (size_t tensor = 0; tensor < Offsets{}.size(); ++tensor) {
        const auto dense = std::find_if(m_axes.begin() + 1, m_axes.end(), [&](const Axis& axis) {
            return axis.strides[tensor] > 0 && axis.strides[tensor] < lineBytes;
        });
        if (m_axes[0].strides[tensor] < lineBytes || dense == m_axes.end()) {
            continue;
        }
        std::rotate(m_axes.begin() + 1, dense, dense + 1);
        for (int64_t tile = 64; tile >= 16; --tile) {
            if (m_axes[0].size % tile == 0) {
                Axis tiles{m_axes[0].size / tile, m_axes[0].strides};
                for (size_t& stride : tiles.strides) {
                    stride *= tile;
                }
                m_axes[0].size = tile;
                m_axes.insert(m_axes.begin() + 2, tiles);
                break;
            }
        }
        return;
    }
}

LoopNest::Cursor LoopNest::cursorAt(int64_t run) const {
    Cursor cursor;
    for (size_t axis = 0; run > 0; ++axis) {
        const int64_t step = axis == 0 ? m_runSteps : 1;
        const int64_t count = divideUp(m_axes[axis].size, step);
        cursor.places[axis] = run % count * step;
        run /= count;
        for (size_t tensor = 0; tensor < cursor.offsets.size(); ++tensor) {
            cursor.offsets[tensor] += cursor.places[axis] * m_axes[axis].strides[tensor];
        }
    }
    return cursor;
}

} // namespace opscope::cpu
