#include "db/analysis/loop_waiting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opscope {
namespace {

double totalOf(const LoopAtThreads& measured) {
    return std::reduce(measured.threadSeconds.begin(), measured.threadSeconds.end());
}

double beyondMean(const LoopAtThreads& measured) {
    return std::max(0.0, std::ranges::max(measured.threadSeconds) -
                             totalOf(measured) / measured.threads);
}

void add(LoopAtThreads& sum, const LoopAtThreads& part) {
    auto& seconds = sum.threadSeconds;
    seconds.resize(std::max(seconds.size(), part.threadSeconds.size()));
    std::transform(part.threadSeconds.begin(), part.threadSeconds.end(), seconds.begin(),
                   seconds.begin(), std::plus());
    sum.threads = part.threads;
    sum.samples = sum.samples.value_or(0) + part.samples.value_or(0);
}

} // namespace

bool isOnOneThread(const LoopAtThreads& measured) {
    constexpr double nearlyAll = 0.95;
    return measured.threadSeconds.empty()
               ? measured.activeThreads == 1
               : totalOf(measured) > 0 &&
                     std::ranges::max(measured.threadSeconds) >= nearlyAll * totalOf(measured);
}

double unevenSeconds(const LoopAtThreads& measured) {
    if (measured.threadSeconds.empty() || measured.samples < 1 || measured.threads < 2) {
        return 0;
    }
    // A thread's count of samples is about Poisson, and the largest of n lies about sqrt(2 ln n)
    // deviations above the mean.
    const double mean = totalOf(measured) / measured.threads;
    const double deviation = mean / std::sqrt(1.0 * *measured.samples / measured.threads);
    const double byChance = deviation * (1 + std::sqrt(2 * std::log(measured.threads)));
    return beyondMean(measured) > byChance ? beyondMean(measured) : 0;
}

std::optional<TimeSplit> splitTime(std::span<const Loop> loops, int threads) {
    constexpr int enoughToTell = 8; // samples
    TimeSplit split;
    double waiting = 0;
    // A function's loops are judged together, as they have more samples that way.
    std::map<std::pair<std::string_view, std::string_view>, LoopAtThreads> shared;
    for (const Loop& loop : loops) {
        const auto measured = std::ranges::find(loop.byThreads, threads, &LoopAtThreads::threads);
        if (measured == loop.byThreads.end()) {
            continue;
        }
        if (measured->threadSeconds.empty() || !measured->seconds || threads < 1) {
            return std::nullopt;
        }
        if (loop.kind == row_kind::waiting) {
            waiting += *measured->seconds;
            continue;
        }
        split.work += *measured->seconds;
        if (isOnOneThread(*measured) && measured->samples >= enoughToTell) {
            split.serial += beyondMean(*measured);
        } else {
            add(shared[{loop.caseText, loop.function}], *measured);
        }
    }
    for (const auto& [function, measured] : shared) {
        split.imbalance += unevenSeconds(measured);
    }
    // Where the other threads had other work, nobody waited.
    split.serial = std::min(split.serial, waiting);
    split.imbalance = std::min(split.imbalance, waiting - split.serial);
    split.barriers = waiting - split.serial - split.imbalance;
    return split;
}

std::optional<ScalingGap> gapBetween(const ProfilePoint& from, const ProfilePoint& to) {
    if (!from.split || !to.split || from.threads >= to.threads) {
        return std::nullopt;
    }
    const double scale = static_cast<double>(from.threads) / to.threads;
    ScalingGap gap{from.threads, to.threads, from.split->total() * scale};
    for (const auto part :
         {&TimeSplit::work, &TimeSplit::serial, &TimeSplit::imbalance, &TimeSplit::barriers}) {
        gap.excess.*part = (*to.split).*part - (*from.split).*part * scale;
    }
    return gap;
}

std::vector<ScalingGap> gapsOf(std::span<const ProfilePoint> runs, Pairs pairs) {
    std::vector<ScalingGap> gaps;
    for (const ProfilePoint& from : pairs == Pairs::All || runs.empty() ? runs : runs.first(1)) {
        for (const ProfilePoint& to : runs) {
            if (const auto gap = gapBetween(from, to)) {
                gaps.push_back(*gap);
            }
        }
    }
    return gaps;
}

} // namespace opscope
