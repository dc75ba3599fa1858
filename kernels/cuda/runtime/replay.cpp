#include "kernels/cuda/runtime/replay.h"

#include <algorithm>

namespace opscope::cuda {
namespace {

using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;
using Event = std::shared_ptr<CUevent_st>;

Graph capture(const Program& program, int firstCopy, int repetitions) {
    cudaStream_t stream = program.device().stream();
    cudaGraph_t graph = nullptr;
    // Relaxed, because libraries load their kernels on first use.
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    try {
        for (int repetition = 0; repetition < repetitions; ++repetition) {
            program.enqueue((firstCopy + repetition) % program.job().copies);
        }
    } catch (...) {
        if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) {
            cudaGraphDestroy(graph);
        }
        throw;
    }
    check(cudaStreamEndCapture(stream, &graph));
    return {graph, cudaGraphDestroy};
}

} // namespace

Replay::Replay(const Program& program, int firstCopy, int repetitions)
    : m_stream(program.device().stream()), m_firstCopy(firstCopy), m_repetitions(repetitions),
      m_graph(nullptr, cudaGraphExecDestroy) {
    cudaGraphExec_t graph = nullptr;
    check(cudaGraphInstantiate(&graph, capture(program, firstCopy, repetitions).get()));
    m_graph.reset(graph);
    check(cudaGraphUpload(graph, m_stream));
    check(cudaStreamSynchronize(m_stream));
}

void Replay::run() const {
    check(cudaGraphLaunch(m_graph.get(), m_stream));
    check(cudaStreamSynchronize(m_stream));
}

double Replay::deviceTimeUs() const {
    constexpr size_t samples = 3;
    std::array<Event, samples + 1> ends;
    for (Event& end : ends) {
        cudaEvent_t event = nullptr;
        check(cudaEventCreate(&event));
        end.reset(event, cudaEventDestroy);
    }
    // The first batch keeps the device busy while the others are queued, so no launch is timed.
    for (const Event& end : ends) {
        check(cudaGraphLaunch(m_graph.get(), m_stream));
        check(cudaEventRecord(end.get(), m_stream));
    }
    check(cudaStreamSynchronize(m_stream));
    std::array<float, samples> milliseconds{};
    for (size_t i = 0; i < samples; ++i) {
        check(cudaEventElapsedTime(&milliseconds[i], ends[i].get(), ends[i + 1].get()));
    }
    std::ranges::sort(milliseconds);
    return 1000.0 * milliseconds[samples / 2] / m_repetitions;
}

} // namespace opscope::cuda
