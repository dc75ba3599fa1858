#include "collector/tuning/ceilings.h"

#include "collector/builds/hash.h"
#include "collector/machine/system.h"
#include "collector/timing/crew.h"
#include "db/analysis/case_text.h"
#include "db/analysis/roofline.h"
#include "db/store/store.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>
#include <fstream>
#include <numeric>
#include <unistd.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

constexpr double kibibyte = 1024;
constexpr double probeUs = 40'000;
constexpr double timeoutSeconds = 60;

std::string factOr(const Facts& facts, const std::string& name, const std::string& absent = {}) {
    const auto found = facts.find(name);
    return found != facts.end() ? found->second : absent;
}

/// The built-in build on the run's device, under the run's conditions.
Plan probingPlan(const RunHeader& run, const DeviceKey& device) {
    Plan plan{.sides = {Side{.source = resolveBuild("builtin")}},
              .backends = {device.first},
              .threads = {device.second.value_or(1)},
              .cpus = factOr(run.conditions, "cpus"),
              .numa = factOr(run.conditions, "numa", "default")};
    if (const auto visible = run.conditions.find("env CUDA_VISIBLE_DEVICES");
        visible != run.conditions.end()) {
        plan.sides[0].environment = {"CUDA_VISIBLE_DEVICES=" + visible->second};
    }
    return plan;
}

/// In billions of the probe's units a second. Empty if the device has nothing of the kind.
std::optional<double> bestRate(Worker& worker, Tensor probe) {
    const auto ask = [&](const Request& request) {
        worker.send(request);
        Answer answer = worker.await(timeoutSeconds);
        if (!worker.isAlive()) {
            throw MeasureError("a probe failed: " + answer.reason);
        }
        return answer;
    };
    const Answer prepared =
        ask(PrepareRequest{.tensors = {std::move(probe)}, .placements = {Placement{}}});
    if (!prepared.isOk()) {
        return std::nullopt;
    }
    // Noise only ever slows a probe, so its fastest batch counts.
    double fastestUs = HUGE_VAL;
    int repetitions = 1;
    double spentUs = 0;
    for (int turn = 0; turn < 2 || spentUs < probeUs; ++turn) {
        const Answer answer = ask(RunRequest{.batches = std::vector(2, Batch{0, repetitions})});
        for (const double time : answer.batchTimesUs) {
            fastestUs = std::min(fastestUs, time / repetitions);
            spentUs += turn > 0 ? time : 0;
        }
        if (!answer.isOk()) {
            throw MeasureError("a probe failed: " + answer.reason);
        }
        repetitions = static_cast<int>(std::clamp(2000 / fastestUs, 1.0, 1000.0));
    }
    ask(ReleaseRequest{});
    const auto work = numberInValue(factOr(prepared.facts, "work"));
    return work ? std::optional(*work / fastestUs / 1e3) : std::nullopt;
}

Ceilings measure(const RunHeader& run, const DeviceKey& key) {
    const Plan plan = probingPlan(run, key);
    const Station station = stationsOf(plan, Topology()).front();
    const Device& device = station.devices.front();
    const std::string ours = factOr(device.facts, "device");
    const std::string theirs = factOr(run.build.facts, key.first + " device", ours);
    if (!device.isCpu && ours.find(theirs) == std::string::npos &&
        theirs.find(ours) == std::string::npos) {
        throw MeasureError(
            fmt::format("the built-in build has {} under that name, not {}", ours, theirs));
    }
    const Arena nothing({});
    Crew crew(plan, station, nothing);
    crew.complete(std::array{size_t{0}});

    Ceilings ceilings;
    const auto read = [&](double from, double bytes) {
        const double whole = std::ceil(bytes / 4096) * 4096;
        const auto rate = bestRate(
            crew.worker(0), {.op = "PEAK_READ", .type = "i8", .params = {Param{"bytes", {whole}}}});
        if (!rate) {
            throw MeasureError(fmt::format("it has no room to read {:.0f} MB", whole / 1e6));
        }
        ceilings.bandwidths[std::floor(from / kibibyte)] = *rate;
    };
    const auto cache =
        static_cast<double>(device.isCpu ? station.cpuCacheBytes : device.cacheBytes);
    // Sizes that lie within the first, second and last cache of most processors.
    const double least = device.isCpu ? 16 * kibibyte * *station.threads : cache / 16;
    for (const double bytes : {least, 8 * least, 128 * least}) {
        if (bytes <= cache / 4) {
            read(bytes, bytes);
        }
    }
    // A ring has twice the cache. Its bytes are counted to the megabyte.
    read(1.9 * cache, std::min(4 * cache, std::max(2 * cache, 1e9)));
    for (const char* type : {"f32", "f16", "i8"}) {
        if (const auto rate = bestRate(crew.worker(0), {.op = "PEAK_MULTIPLY", .type = type})) {
            ceilings.gflops[type] = *rate;
        }
    }
    return ceilings;
}

fs::path keptFile(const RunHeader& run, const DeviceKey& device) {
    std::string identity =
        ceilingsFact(device) + '\n' + factOr(run.conditions, "numa", "default") + '\n' +
        (device.first == "cpu" ? factOr(run.conditions, "cpus")
                               : factOr(run.build.facts, device.first + " device"));
    for (const auto& [name, value] : run.machine) {
        identity += fmt::format("\n{}={}", name, value);
    }
    return cacheFolder() / "ceilings" / hashOfText(identity);
}

/// Where the folder cannot be written, they are measured again next time.
void keep(const Ceilings& ceilings, const fs::path& file) {
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    const fs::path draft = file.string() + "." + std::to_string(getpid());
    std::ofstream(draft) << ceilings.text() << '\n';
    fs::rename(draft, file, ignored);
}

std::optional<Ceilings> ceilingsOf(const RunHeader& run, const DeviceKey& device, Probing probing) {
    const fs::path file = keptFile(run, device);
    std::string text;
    std::getline(std::ifstream(file), text);
    auto ceilings = Ceilings::parse(text);
    if (probing == Probing::Always || (probing == Probing::IfMissing && !ceilings)) {
        if (run.machine != machineFacts(Topology())) {
            throw MeasureError("the run was not measured on this machine");
        }
        ceilings = measure(run, device);
        keep(*ceilings, file);
    }
    return ceilings;
}

} // namespace

std::vector<std::string> addCeilings(Run& run, const fs::path& database, Probing probing) {
    const Roofline stored(run);
    const Facts before = run.observed;
    std::vector<std::string> problems;
    for (const DeviceKey& device : timedDevices(run)) {
        if (probing == Probing::IfMissing && stored.of(device) != nullptr) {
            continue;
        }
        try {
            if (const auto ceilings = ceilingsOf(run, device, probing)) {
                run.observed[ceilingsFact(device)] = ceilings->text();
            }
        } catch (const MeasureError& error) {
            problems.push_back(
                fmt::format("{} has no ceilings: {}", deviceText(device), error.what()));
        }
    }
    if (run.observed != before) {
        Store(database, Store::Access::Write).update(run, {});
    }
    return problems;
}

} // namespace opscope
