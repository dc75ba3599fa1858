#include "db/analysis/loops.h"

#include "db/analysis/loop_findings.h"
#include "db/analysis/loop_waiting.h"

#include <algorithm>

namespace opscope {
namespace {

/// For a table without sample counts: about ten samples at MAQAO's usual 200 Hz.
constexpr double leastTrustedSeconds = 0.05;
constexpr int leastTrustedSamples = 20;
constexpr int leastSamplesPerThread = 5;

bool isThin(const LoopAtThreads& measured) {
    if (measured.samples) {
        return *measured.samples < leastTrustedSamples ||
               *measured.samples / leastSamplesPerThread < measured.activeThreads.value_or(1);
    }
    return measured.threadSeconds.empty() && measured.maxThreadSeconds &&
           *measured.maxThreadSeconds < leastTrustedSeconds;
}

LoopPoint pointOf(const LoopAtThreads& measured, const LoopAtThreads* baseline) {
    LoopPoint point{.measured = measured, .thin = isThin(measured)};
    if (measured.maxThreadSeconds > 0) {
        if (baseline && baseline->maxThreadSeconds > 0 && baseline->threads > 0) {
            const double growth = static_cast<double>(measured.threads) / baseline->threads;
            point.speedup = *baseline->maxThreadSeconds / *measured.maxThreadSeconds;
            point.efficiency = *point.speedup / growth;
            if (measured.coverage) {
                point.potentialSpeedup = *measured.coverage * std::max(0.0, 1 - *point.efficiency);
            }
            if (baseline->seconds > 0 && measured.seconds > 0) {
                point.meanEfficiency = *baseline->seconds / *measured.seconds / growth;
            }
        }
        const auto rateOf = [&](std::optional<double> work) {
            return work ? std::optional(*work / 1e9 / *measured.maxThreadSeconds) : std::nullopt;
        };
        point.gflops = rateOf(measured.flop);
        point.gigaMultiplyAdds = rateOf(measured.integerMultiplyAdds);
        point.gigabytesPerSecond = rateOf(measured.bytes);
    }
    if (measured.balanceSpeedup > 0 && measured.activeThreads > 0 && measured.threads > 0) {
        point.imbalance = *measured.balanceSpeedup * measured.threads / *measured.activeThreads;
    }
    return point;
}

std::optional<bool> isSerial(const Loop& loop) {
    if (loop.kind == row_kind::waiting) {
        return false;
    }
    std::optional<bool> serial;
    for (const LoopAtThreads& measured : loop.byThreads) {
        if (measured.activeThreads > 1 && !isOnOneThread(measured)) {
            return false;
        }
        // A short loop can be seen on one thread by chance.
        if (measured.threads > 1 && isOnOneThread(measured) && !isThin(measured)) {
            serial = true;
        }
    }
    return serial;
}

/// Amdahl's: all the work of the fewest threads, over the part of it that stays on one.
std::optional<double> speedupLimitOf(const Loop& loop, const ProfilePoint& fewest) {
    const LoopAtThreads& first = loop.byThreads.front();
    if (!fewest.split || first.maxThreadSeconds <= 0) {
        return std::nullopt;
    }
    return fewest.split->work * fewest.threads / *first.maxThreadSeconds;
}

void linkParents(std::span<const Loop> loops, std::vector<LoopScaling>& rows) {
    std::map<std::pair<std::string_view, std::string_view>, size_t> byName;
    for (size_t row = 0; row < rows.size(); ++row) {
        byName[{loops[rows[row].loop].caseText, loops[rows[row].loop].name}] = row;
    }
    for (size_t row = 0; row < rows.size(); ++row) {
        const Loop& loop = loops[rows[row].loop];
        const auto parent = byName.find({loop.caseText, loop.parent});
        if (loop.parent.empty() || parent == byName.end()) {
            continue;
        }
        // A file from elsewhere may make a loop its own ancestor.
        size_t top = parent->second;
        while (rows[top].parent) {
            top = *rows[top].parent;
        }
        if (top != row) {
            rows[row].parent = parent->second;
        }
    }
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
        ascending.emplace_back(run).split = splitTime(loops, threads);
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
        const bool scales =
            scaling.hasBaseline && analysis.runs.size() > 1 && loop.kind != row_kind::waiting;
        if (scaling.serial == true) {
            scaling.speedupLimit = speedupLimitOf(loop, analysis.runs.front());
        }
        for (const LoopAtThreads& measured : loop.byThreads) {
            scaling.points.push_back(pointOf(measured, scales ? &loop.byThreads.front() : nullptr));
        }
        analysis.loops.push_back(std::move(scaling));
    }
    std::ranges::stable_sort(analysis.loops, std::greater{}, [](const LoopScaling& loop) {
        static const LoopAtThreads none;
        const LoopAtThreads& last = loop.points.empty() ? none : loop.points.back().measured;
        return std::tuple(last.threads, last.maxThreadSeconds.value_or(0),
                          last.coverage.value_or(0));
    });
    linkParents(loops, analysis.loops);
    analysis.findings = loopFindings(loops, analysis);
    return analysis;
}

std::vector<std::string> profiledCases(std::span<const Loop> loops) {
    std::map<std::string, double> seconds;
    std::vector<std::string> cases;
    for (const Loop& loop : loops) {
        if (loop.caseText.empty() || loop.byThreads.empty()) {
            continue;
        }
        if (!seconds.contains(loop.caseText)) {
            cases.push_back(loop.caseText);
        }
        seconds[loop.caseText] += loop.byThreads.back().seconds.value_or(0);
    }
    std::ranges::stable_sort(cases, std::greater(), [&](auto& each) { return seconds[each]; });
    return cases;
}

std::vector<Loop> loopsOfCase(std::span<const Loop> loops, const std::string& caseText) {
    std::vector<Loop> own;
    std::ranges::copy_if(loops, std::back_inserter(own),
                         [&](const Loop& loop) { return loop.caseText == caseText; });
    setShares(own);
    return own;
}

void setShares(std::span<Loop> loops) {
    std::map<int, double> wallSeconds;
    for (const Loop& loop : loops) {
        for (const LoopAtThreads& point : loop.byThreads) {
            wallSeconds[point.threads] += point.seconds.value_or(0);
        }
    }
    for (Loop& loop : loops) {
        for (LoopAtThreads& point : loop.byThreads) {
            const double wall = wallSeconds[point.threads];
            const auto shareOf = [&](std::optional<double> seconds) {
                return seconds && wall > 0 ? std::optional(100 * *seconds / wall) : std::nullopt;
            };
            point.coverage = shareOf(point.seconds);
            point.inclusiveCoverage = shareOf(point.inclusiveSeconds);
            point.maxThreadShareOfWall = shareOf(point.maxThreadSeconds);
        }
    }
}

} // namespace opscope
