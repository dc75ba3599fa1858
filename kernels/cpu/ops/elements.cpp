#include "kernels/cpu/ops/loop_nest.h"

namespace opscope::cpu {
namespace {

using Operands = ElementKernel::Operands;

class ElementTask : public Task {
public:
    ElementTask(const Node& node, const ElementKernel& kernel)
        : Task(node), m_kernel(kernel), m_out(node.result()), m_x(node.source(0)),
          m_y(node.optionalSource(1).value_or(m_x)), m_nest(axes()),
          m_first(node.param(kernel.firstParam)), m_second(node.param(kernel.secondParam)),
          m_cost(kernel.operands == Operands::Two || kernel.op == "SCALE" || kernel.op == "RELU"
                     ? 1
                     : 4) {
        for (const Operand* operand : {&m_out, &m_x, &m_y}) {
            require(!operand->type->isQuantised() && !operand->type->isInteger,
                    "the operands must be floats");
        }
        if (kernel.operands == Operands::Gated && !node.optionalSource(1)) {
            (node.param("swapped") != 0 ? m_xStart : m_yStart) = m_out.ne[0] * m_x.nb[0];
        }
        m_out.nb[0] = m_nest.innerStride(0);
        m_x.nb[0] = m_nest.innerStride(1);
        m_y.nb[0] = m_nest.innerStride(2);
    }

    void run(int copy) override {
        m_nest.forEachRun(
            m_pool, m_cost, [=, this](const LoopNest::Offsets& offsets, int64_t count) {
                alignas(64) std::array<float, LoopNest::kRunValues> xSpare;
                alignas(64) std::array<float, LoopNest::kRunValues> ySpare;
                const float* x =
                    m_x.read(m_x.data(copy) + m_xStart + offsets[1], count, xSpare.data());
                const float* y =
                    m_kernel.operands == Operands::One
                        ? nullptr
                        : m_y.read(m_y.data(copy) + m_yStart + offsets[2], count, ySpare.data());
                std::byte* to = m_out.data(copy) + offsets[0];
                float* out = m_out.target(to, xSpare.data());
                m_kernel.apply(x, y, out, count, m_first, m_second);
                m_out.write(out, count, to);
            });
    }

private:
    /// Each axis is split in two: the extent of the second operand, and its repeats.
    std::vector<LoopNest::Axis> axes() const {
        std::vector<LoopNest::Axis> all;
        for (size_t axis = 0; axis < 4; ++axis) {
            const int64_t size = std::min(m_y.ne[axis], m_out.ne[axis]);
            require(m_out.ne[axis] % size == 0,
                    "the second operand must repeat a whole number of times");
            all.push_back({size, {m_out.nb[axis], m_x.nb[axis], m_y.nb[axis]}});
            all.push_back({m_out.ne[axis] / size, {m_out.nb[axis] * size, m_x.nb[axis] * size, 0}});
        }
        return all;
    }

    const ElementKernel& m_kernel;
    Operand m_out;
    Operand m_x;
    Operand m_y;
    LoopNest m_nest;
    float m_first;
    float m_second;
    int64_t m_cost;
    size_t m_xStart = 0;
    size_t m_yStart = 0;
};

} // namespace

TaskPointer makeElementTask(const Node& node, const ElementKernel& kernel) {
    return std::make_unique<ElementTask>(node, kernel);
}

} // namespace opscope::cpu
