#include "collector/sampling/tally.h"

#include <algorithm>
#include <numeric>

namespace opscope {
namespace {

constexpr double secondsPerNs = 1e-9;

struct TimedSample {
    const PlacedSample* sample;
    double at; ///< In seconds, with the time between windows cut out.

    double seconds() const { return static_cast<double>(sample->cpuNs) * secondsPerNs; }
};

/// A thread that starts after another has ended takes its lane, so that a program that makes new
/// threads for each step has as many lanes as it has threads at once.
std::map<pid_t, size_t> lanesOf(std::span<const TimedSample> samples) {
    std::map<pid_t, std::pair<double, double>> lives;
    for (const TimedSample& each : samples) {
        const double start = each.at - 0.9 * each.seconds();
        lives.try_emplace(each.sample->thread, start, 0).first->second.second = each.at;
    }
    std::map<pid_t, size_t> lanes;
    std::vector<double> ends;
    for (const auto& [thread, life] : lives) {
        const double start = life.first;
        const size_t lane =
            std::ranges::find_if(ends, [&](double end) { return end < start; }) - ends.begin();
        ends.resize(std::max(ends.size(), lane + 1));
        ends[lane] = life.second;
        lanes[thread] = lane;
    }
    return lanes;
}

struct Lane {
    double busy = 0;
    double lastSeen = 0;
    const SampledFunction* lastWork = nullptr;
    std::map<const SampledFunction*, double> gaps; ///< By the work before them.

    /// Gaps shorter than `least` are the sampling clock's own unevenness.
    void noteGapUntil(double time, double least) {
        if (time - lastSeen > least) {
            gaps[lastWork] += time - lastSeen;
        }
    }
};

RowTime& rowOf(ThreadTally& tally, const RowKey& key) {
    RowTime& row = tally.rows[key];
    row.seconds.resize(tally.lanes);
    return row;
}

/// What the threads were not sampled for, they slept. Helper threads beyond those asked for are
/// meant to, so only the busiest count.
void addSleep(ThreadTally& tally, const std::vector<Lane>& lanes) {
    std::vector<size_t> team(lanes.size());
    std::iota(team.begin(), team.end(), 0);
    std::ranges::stable_sort(team, std::greater(), [&](size_t lane) { return lanes[lane].busy; });
    team.resize(tally.threads);
    const auto idleOf = [&](size_t lane) {
        return std::max(0.0, tally.wallSeconds - lanes[lane].busy);
    };
    const double idle = std::transform_reduce(team.begin(), team.end(), 0.0, std::plus(), idleOf);
    const double asleep = tally.totalSeconds() - tally.busySeconds;
    for (const size_t lane : team) {
        if (asleep <= 0 || idleOf(lane) == 0) {
            continue;
        }
        auto gaps = lanes[lane].gaps;
        const double seen = std::transform_reduce(gaps.begin(), gaps.end(), 0.0, std::plus(),
                                                  [](const auto& gap) { return gap.second; });
        if (seen < idleOf(lane)) {
            gaps[nullptr] += idleOf(lane) - seen;
        }
        for (const auto& [work, seconds] : gaps) {
            rowOf(tally, {Activity::Asleep, work}).seconds[lane] +=
                seconds / std::max(seen, idleOf(lane)) * idleOf(lane) / idle * asleep;
        }
    }
}

std::vector<TimedSample> select(std::span<const PlacedSample> samples,
                                std::span<const Window> windows, ThreadTally& tally) {
    std::vector<TimedSample> selected;
    auto window = windows.begin();
    const auto passWindowsBefore = [&](int64_t timeNs) {
        for (; window != windows.end() && window->endNs < timeNs; ++window) {
            tally.wallSeconds +=
                static_cast<double>(window->endNs - window->startNs) * secondsPerNs;
        }
    };
    for (const PlacedSample& sample : samples) {
        passWindowsBefore(sample.timeNs);
        if (window != windows.end() && sample.timeNs >= window->startNs) {
            const auto into = static_cast<double>(sample.timeNs - window->startNs);
            selected.push_back({&sample, tally.wallSeconds + into * secondsPerNs});
        } else if (sample.activity == Activity::Work) {
            ++tally.samplesLeftOut[{Activity::Work, sample.function, sample.loop}];
        }
    }
    passWindowsBefore(INT64_MAX);
    return selected;
}

} // namespace

double RowTime::total() const { return std::reduce(seconds.begin(), seconds.end()); }

void RowTime::add(const RowTime& other) {
    seconds.resize(std::max(seconds.size(), other.seconds.size()));
    std::transform(other.seconds.begin(), other.seconds.end(), seconds.begin(), seconds.begin(),
                   std::plus());
    samples += other.samples;
}

ThreadTally tallySamples(std::span<const PlacedSample> samples, std::span<const Window> windows,
                         int threads, ChargeWaiting charge) {
    ThreadTally tally{.threads = threads, .lanes = static_cast<size_t>(std::max(threads, 1))};
    const auto selected = select(samples, windows, tally);
    const auto laneOf = lanesOf(selected);
    for (const auto& [thread, lane] : laneOf) {
        tally.lanes = std::max(tally.lanes, lane + 1);
    }
    std::vector<Lane> lanes(tally.lanes);
    for (const TimedSample& each : selected) {
        const PlacedSample& sample = *each.sample;
        const size_t index = laneOf.at(sample.thread);
        Lane& lane = lanes[index];
        lane.noteGapUntil(each.at - each.seconds(), each.seconds() / 10);
        lane.lastSeen = each.at;
        lane.busy += each.seconds();
        tally.busySeconds += each.seconds();

        RowKey key{sample.activity, sample.activity == Activity::Kernel ? nullptr : lane.lastWork};
        if (sample.activity == Activity::Work) {
            key = {Activity::Work, sample.function, sample.loop};
            lane.lastWork = charge == ChargeWaiting::ToLastFunction ? sample.function : nullptr;
            auto& counts = tally.samplesByInstruction[sample.function];
            counts.resize(std::max<size_t>(1, sample.function->code.instructions.size()));
            ++counts[sample.instruction];
        }
        RowTime& row = rowOf(tally, key);
        row.seconds[index] += each.seconds();
        ++row.samples;
    }
    for (Lane& lane : lanes) {
        lane.noteGapUntil(tally.wallSeconds, 0);
    }
    if (threads == 0) {
        constexpr double fairPart = 0.05;
        const double most = std::ranges::max_element(lanes, {}, &Lane::busy)->busy;
        tally.threads = static_cast<int>(std::ranges::count_if(
            lanes, [&](const Lane& lane) { return lane.busy >= most * fairPart; }));
    }
    addSleep(tally, lanes);
    return tally;
}

} // namespace opscope
