#include "collector/timing/station.h"

#include "collector/machine/system.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

// As large as any that a consumer GPU has.
constexpr uint64_t assumedCacheBytes = uint64_t{128} << 20;

OpenRequest openRequestFor(const Side& side, const std::string& backend) {
    const bool isGgml = side.source.kind == BuildSource::Kind::Ggml;
    return {side.source.pluginFor(backend), isGgml ? side.source.path.string() : "", backend};
}

} // namespace

int defaultThreads(const Plan& plan, const Topology& topology) {
    const int cores = plan.cpus.empty() ? topology.fastCores()
                                        : static_cast<int>(topology.parseCpus(plan.cpus).size());
    return std::clamp(static_cast<int>(cpuQuota().value_or(cores)), 1, cores);
}

OpenRequest Station::openRequest(const Side& side, size_t index) const {
    auto request = openRequestFor(side, devices[index].backend);
    if (devices[index].isCpu) {
        request.threads = *threads;
        // With a second CPU, both sides can prepare at once.
        const auto count = std::min<ptrdiff_t>(std::max(*threads, 2), std::ssize(cpus));
        request.cpus.assign(cpus.begin(), cpus.begin() + count);
    } else {
        request.cpus = cpus;
    }
    return request;
}

void requireOpened(const Side& side, const Answer& answer) {
    if (answer.isOk()) {
        return;
    }
    const bool namesPath =
        !side.source.path.empty() && answer.reason.starts_with(side.source.path.string());
    const auto message =
        namesPath ? side.source.name + answer.reason.substr(side.source.path.string().size())
                  : fmt::format("{}: {}", side.source.name, answer.reason);
    if (answer.status == OPSCOPE_BAD_BUILD) {
        throw InputError(message);
    }
    throw MeasureError(message);
}

Device probe(const Side& side, const std::string& backend) {
    const SharedMemory nothing(0);
    Worker worker(privateFolder() / "opscope-worker", side.environment, nothing, nothing);
    worker.send(openRequestFor(side, backend));
    auto answer = worker.await(openTimeoutSeconds);
    requireOpened(side, answer);
    return {backend, answer.isCpu, answer.cacheBytes == 0 ? assumedCacheBytes : answer.cacheBytes,
            std::move(answer.facts), mappedBuildOf(worker.pid(), side.source)};
}

std::vector<Station> stationsOf(const Plan& plan, const Topology& topology) {
    const auto cpus = plan.cpus.empty() ? topology.cpusInOrder() : topology.parseCpus(plan.cpus);
    const auto counts =
        plan.threads.empty() ? std::vector{defaultThreads(plan, topology)} : plan.threads;
    const auto firstCpus = [&](int count) {
        return std::span(cpus).first(std::min<size_t>(count, cpus.size()));
    };
    topology.placeMemory(plan.numa, firstCpus(std::ranges::max(counts)));

    std::vector<Station> stations;
    for (const auto& backend : plan.backends) {
        Station station{.cpus = cpus};
        for (const auto& side : plan.sides) {
            station.devices.push_back(probe(side, side.backend.empty() ? backend : side.backend));
        }
        if (std::ranges::none_of(station.devices, &Device::isCpu)) {
            stations.push_back(station);
            continue;
        }
        for (const int threads : counts) {
            station.threads = threads;
            const uint64_t cacheBytes = topology.cacheBytes(firstCpus(threads));
            station.cpuCacheBytes = cacheBytes == 0 ? assumedCacheBytes : cacheBytes;
            stations.push_back(station);
        }
    }
    return stations;
}

} // namespace opscope
