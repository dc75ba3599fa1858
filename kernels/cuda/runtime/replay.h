#pragma once

#include "kernels/cuda/runtime/program.h"

namespace opscope::cuda {

/// A batch of evaluations as one CUDA graph, so that the host launches once.
class Replay {
public:
    Replay(const Program& program, int firstCopy, int repetitions);

    bool holds(int firstCopy, int repetitions) const {
        return m_firstCopy == firstCopy && m_repetitions == repetitions;
    }
    /// Returns once the device is idle.
    void run() const;
    /// Of one evaluation, by the device's own clock.
    double deviceTimeUs() const;

private:
    cudaStream_t m_stream;
    int m_firstCopy;
    int m_repetitions;
    std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> m_graph;
};

} // namespace opscope::cuda
