#include "db/analysis/roofline.h"

#include "db/analysis/case_text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <set>
#include <sstream>

namespace opscope {
namespace {

constexpr std::string_view factPrefix = "ceilings of ";

bool isPositive(std::optional<double> value) {
    return value && std::isfinite(*value) && *value > 0;
}

/// The ceiling that takes longest over some work.
struct Limit {
    double seconds = 0;
    std::string name;

    void add(double work, double billionsPerSecond, std::string ceiling) {
        if (const double needed = work / billionsPerSecond / 1e9; needed > seconds) {
            *this = {needed, std::move(ceiling)};
        }
    }
    void addTraffic(double bytes, double workingSet, const Ceilings& ceilings) {
        const bool isInMemory = workingSet >= ceilings.bandwidths.rbegin()->first * 1024;
        add(bytes, ceilings.bandwidthAt(workingSet), isInMemory ? "memory" : "cache");
    }
    /// A kernel may multiply in any type that its operands convert to, so the fastest one counts.
    void addArithmetic(double flop, bool mayUseIntegers, const Ceilings& ceilings) {
        std::pair<std::string, double> fastest;
        for (const auto& [type, gflops] : ceilings.gflops) {
            if (gflops > fastest.second && (mayUseIntegers || type != "i8")) {
                fastest = {type, gflops};
            }
        }
        if (fastest.second > 0) {
            add(flop, fastest.second, fastest.first);
        }
    }

    std::optional<RooflinePlace> place(double taken, std::optional<double> flop,
                                       std::optional<double> bytes) const {
        if (!isPositive(seconds / taken)) {
            return std::nullopt;
        }
        RooflinePlace found{seconds / taken, name};
        if (isPositive(flop) && isPositive(bytes)) {
            found.gflops = *flop / taken / 1e9;
            found.flopPerByte = *flop / *bytes;
        }
        return found;
    }
};

/// Block formats are named q4_0, iq2_s, tq1_0, mxfp4 and so on.
bool hasQuantisedOperand(std::string_view caseText) {
    bool isQuantised = false;
    forEachParameter(caseText, [&](std::string_view key, std::string_view value) {
        isQuantised |= key.starts_with("type") &&
                       (value.find('q') != std::string_view::npos || value.ends_with("fp4"));
    });
    return isQuantised;
}

/// The copies of the weights that were rotated through, and the bytes of one.
std::pair<double, double> ringOf(const Result& result) {
    const auto fact = result.facts.find("ring");
    std::istringstream text(fact != result.facts.end() ? fact->second : "");
    double copies = 0;
    double megabytes = 0;
    std::string word;
    text >> copies >> word >> megabytes;
    return text && copies > 0 ? std::pair(copies, megabytes * 1e6 / copies) : std::pair(1.0, 0.0);
}

} // namespace

std::string Ceilings::text() const {
    std::string all;
    for (const auto& [kibibytes, rate] : bandwidths) {
        all += fmt::format("{}{:.0f} KiB {:.6g} GB/s", all.empty() ? "" : ", ", kibibytes, rate);
    }
    for (const auto& [type, rate] : gflops) {
        all += fmt::format(", {} {:.7g} GFLOPS", type, rate);
    }
    return all;
}

std::optional<Ceilings> Ceilings::parse(const std::string& text) {
    Ceilings ceilings;
    for (std::string_view rest = text; !rest.empty();) {
        std::istringstream item{std::string(takeItem(rest))};
        std::array<std::string, 4> words;
        item >> words[0] >> words[1] >> words[2] >> words[3];
        if (words[3] == "GB/s" && numberInValue(words[0]) && isPositive(numberInValue(words[2]))) {
            ceilings.bandwidths[*numberInValue(words[0])] = *numberInValue(words[2]);
        } else if (words[2] == "GFLOPS" && isPositive(numberInValue(words[1]))) {
            ceilings.gflops[words[0]] = *numberInValue(words[1]);
        } else {
            return std::nullopt;
        }
    }
    return ceilings.bandwidths.empty() ? std::nullopt : std::optional(ceilings);
}

double Ceilings::bandwidthAt(double workingSetBytes) const {
    const auto larger = bandwidths.upper_bound(workingSetBytes / 1024);
    return (larger == bandwidths.begin() ? larger : std::prev(larger))->second;
}

std::string deviceText(const DeviceKey& device) {
    const auto& [backend, threads] = device;
    return threads ? fmt::format("{} with {} thread{}", backend, *threads, *threads == 1 ? "" : "s")
                   : backend;
}

std::string ceilingsFact(const DeviceKey& device) {
    // A GPU that was compared with a CPU has that side's thread count.
    const bool isCpu = device.first == "cpu";
    return std::string(factPrefix) +
           deviceText({device.first, isCpu ? device.second : std::nullopt});
}

std::vector<DeviceKey> timedDevices(const Run& run) {
    std::set<DeviceKey> devices;
    for (const Result& result : run.results) {
        if (result.timeUs) {
            devices.emplace(result.key.backend, result.key.threads);
        }
    }
    for (const Loop& loop : run.loops) {
        for (const LoopAtThreads& point : loop.byThreads) {
            if (point.bytes) {
                devices.emplace("cpu", point.threads);
            }
        }
    }
    return {devices.begin(), devices.end()};
}

Roofline::Roofline(const RunHeader& run) {
    for (const auto& [name, text] : run.observed) {
        if (auto ceilings = name.starts_with(factPrefix) ? Ceilings::parse(text) : std::nullopt) {
            m_ceilings.emplace(name, std::move(*ceilings));
        }
    }
}

const Ceilings* Roofline::of(const DeviceKey& device) const {
    const auto found = isEmpty() ? m_ceilings.end() : m_ceilings.find(ceilingsFact(device));
    return found != m_ceilings.end() ? &found->second : nullptr;
}

std::optional<RooflinePlace> Roofline::place(const Result& result) const {
    const Ceilings* ceilings = of({result.key.backend, result.key.threads});
    if (ceilings == nullptr || result.status != Status::Ok || !isPositive(result.timeUs)) {
        return std::nullopt;
    }
    const double bytes = result.bytes.value_or(0);
    // Only weights are rotated, and of experts only those that are used.
    const auto [copies, copyBytes] = ringOf(result);
    const double rotated = std::min(bytes, copyBytes);
    Limit limit;
    limit.addTraffic(rotated, copies * rotated, *ceilings);
    limit.addTraffic(bytes, bytes, *ceilings);
    limit.addArithmetic(result.flop.value_or(0), hasQuantisedOperand(result.key.caseText),
                        *ceilings);
    return limit.place(*result.timeUs * 1e-6, result.flop, result.bytes);
}

std::optional<RooflinePlace> Roofline::place(const LoopAtThreads& loop) const {
    const Ceilings* ceilings = of({"cpu", loop.threads});
    if (ceilings == nullptr || !isPositive(loop.maxThreadSeconds)) {
        return std::nullopt;
    }
    const double integerOperations = 2 * loop.integerMultiplyAdds.value_or(0);
    const double operations = loop.flop.value_or(0) + integerOperations;
    Limit limit;
    limit.addTraffic(loop.bytes.value_or(0), 0, *ceilings);
    limit.addArithmetic(loop.flop.value_or(0), false, *ceilings);
    limit.addArithmetic(operations, true, *ceilings);
    return limit.place(*loop.maxThreadSeconds, operations, loop.bytes);
}

} // namespace opscope
