#include "collector/timing/requests.h"

#include "collector/timing/visit.h"

#include <fmt/core.h>

namespace opscope {

int ringCopiesOf(const Plan& plan, const Station& station, const Device& device, const Graph& graph,
                 Result& result) {
    // Each copy costs an upload.
    constexpr int mostDeviceCopies = 255;
    int copies = sharedRingCopies(plan, station, graph);
    if (!device.isCpu) {
        const bool hasRing = plan.isCold && plan.isTimed;
        copies = hasRing ? ringCopies(graph, device.cacheBytes, mostDeviceCopies) : 1;
    }
    if (copies > 1) {
        result.facts["ring"] = fmt::format("{} copies, {:.0f} MB", copies,
                                           static_cast<double>(copies * weightBytes(graph)) / 1e6);
    }
    return copies;
}

PrepareRequest prepareRequest(const Plan& plan, const Arena& arena, const Graph& graph,
                              const Device& device, int copies) {
    auto placements = arena.placements();
    for (auto& placement : placements) {
        placement.copyStride = device.isCpu ? placement.copyStride : 0;
    }
    return {graph.tensors, std::move(placements), copies, plan.isCold, plan.modelWeights};
}

Answer awaitInto(Worker& worker, const Plan& plan, const Graph& graph, Result& result) {
    // A minute, plus what the slowest scalar code would need.
    const double fitting = 60 + graph.flop.value_or(0) / 2e8 + graph.bytes / 5e7;
    auto answer = worker.await(plan.timeoutSeconds.value_or(fitting));
    result.facts.merge(Facts(answer.facts));
    if (!answer.isOk() && result.status == Status::Ok) {
        result.status = answer.timedOut                        ? Status::Timeout
                        : answer.status == OPSCOPE_UNSUPPORTED ? Status::Unsupported
                                                               : Status::Crashed;
        result.reason = answer.reason;
    }
    return answer;
}

} // namespace opscope
