#include "db/analysis/loops.h"

#include "db/analysis/loop_findings.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

/// About ten samples at the usual 200 Hz.
constexpr double leastTrustedSeconds = 0.05;

/// A demangled signature without its return type, parameters and long template arguments.
std::string shortName(std::string_view signature) {
    std::string name;
    std::string bracketed;
    int depth = 0;
    for (const char c : signature) {
        if (c == '<' || c == '(') {
            ++depth;
        }
        if (depth == 0) {
            name += c;
        } else if (c != ' ') {
            bracketed += c;
        }
        if (depth > 0 && (c == '>' || c == ')') && --depth == 0) {
            // Numbers tell the instances of a kernel apart.
            if (bracketed.find_first_not_of("<>,0123456789") == std::string::npos) {
                name += bracketed;
            }
            bracketed.clear();
        }
    }
    for (const std::string_view tail : {"::$_", "::{lambda", " const", " ["}) {
        name.resize(std::min(name.size(), name.find(tail)));
    }
    name.erase(0, name.rfind(' ') + 1);
    name.erase(0, name.find_first_not_of(':'));
    return name.empty() ? std::string(signature) : name;
}

std::string titleOf(const Loop& loop) {
    const std::string function = shortName(loop.function);
    if (loop.name.empty()) {
        return function.empty() ? loop.source : function;
    }
    return function.empty() ? "loop " + loop.name
                            : fmt::format("{} (loop {})", function, loop.name);
}

bool isThin(const LoopAtThreads& measured) {
    return measured.maxThreadSeconds && *measured.maxThreadSeconds < leastTrustedSeconds;
}

LoopPoint pointOf(const LoopAtThreads& measured, const LoopAtThreads* baseline) {
    LoopPoint point{.measured = measured, .thin = isThin(measured)};
    if (measured.maxThreadSeconds > 0) {
        if (baseline && baseline->maxThreadSeconds > 0 && baseline->threads > 0) {
            point.speedup = *baseline->maxThreadSeconds / *measured.maxThreadSeconds;
            point.efficiency = *point.speedup * baseline->threads / measured.threads;
        }
        if (measured.flop) {
            point.gflops = *measured.flop / 1e9 / *measured.maxThreadSeconds;
        }
    }
    if (measured.balanceSpeedup > 0 && measured.activeThreads > 0 && measured.threads > 0) {
        point.imbalance = *measured.balanceSpeedup * measured.threads / *measured.activeThreads;
    }
    return point;
}

std::optional<bool> isSerial(const Loop& loop) {
    std::optional<bool> serial;
    for (const LoopAtThreads& measured : loop.byThreads) {
        if (measured.activeThreads > 1) {
            return false;
        }
        // A short loop can be seen on one thread by chance.
        if (measured.threads > 1 && measured.activeThreads == 1 && !isThin(measured)) {
            serial = true;
        }
    }
    return serial;
}

std::vector<ProfilePoint> runsOf(std::span<const Loop> loops) {
    std::map<int, ProfilePoint> runs;
    std::map<int, double> largestShare;
    for (const Loop& loop : loops) {
        for (const LoopAtThreads& measured : loop.byThreads) {
            ProfilePoint& run = runs[measured.threads];
            run.threads = measured.threads;
            if (measured.coverage) {
                run.explained = run.explained.value_or(0) + *measured.coverage;
            }
            // Shares are rounded, so the largest gives the wall time most exactly.
            if (measured.maxThreadSeconds > 0 &&
                measured.maxThreadShareOfWall > largestShare[measured.threads]) {
                largestShare[measured.threads] = *measured.maxThreadShareOfWall;
                run.wallSeconds = *measured.maxThreadSeconds * 100 / *measured.maxThreadShareOfWall;
            }
        }
    }
    std::vector<ProfilePoint> ascending;
    ascending.reserve(runs.size());
    for (const auto& [threads, run] : runs) {
        ascending.push_back(run);
    }
    return ascending;
}

} // namespace

const LoopPoint* LoopScaling::at(int threads) const {
    const auto found = std::ranges::find_if(
        points, [&](const LoopPoint& point) { return point.measured.threads == threads; });
    return found == points.end() ? nullptr : &*found;
}

LoopAnalysis analyseLoops(std::span<const Loop> loops) {
    LoopAnalysis analysis{.runs = runsOf(loops)};
    for (size_t i = 0; i < loops.size(); ++i) {
        const Loop& loop = loops[i];
        LoopScaling scaling{.loop = i, .title = titleOf(loop), .serial = isSerial(loop)};
        scaling.hasBaseline = !loop.byThreads.empty() &&
                              loop.byThreads.front().threads == analysis.runs.front().threads;
        const bool scales = scaling.hasBaseline && analysis.runs.size() > 1;
        for (const LoopAtThreads& measured : loop.byThreads) {
            scaling.points.push_back(pointOf(measured, scales ? &loop.byThreads.front() : nullptr));
        }
        analysis.loops.push_back(std::move(scaling));
    }
    std::ranges::stable_sort(analysis.loops, std::greater{}, [](const LoopScaling& loop) {
        const LoopAtThreads last =
            loop.points.empty() ? LoopAtThreads{} : loop.points.back().measured;
        return std::tuple(last.threads, last.maxThreadSeconds.value_or(0),
                          last.coverage.value_or(0));
    });
    analysis.findings = loopFindings(loops, analysis);
    return analysis;
}

} // namespace opscope
