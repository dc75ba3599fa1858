#pragma once

// Where each thread's time went in one run.

#include "collector/sampling/code_map.h"

namespace opscope {

/// What a row of the profile stands for.
struct RowKey {
    Activity activity = Activity::Work;
    /// Of waiting: the function that it follows, if that is known.
    const SampledFunction* function = nullptr;
    int loop = noLoop;

    auto operator<=>(const RowKey&) const = default;
};

struct RowTime {
    std::vector<double> seconds; ///< Per thread.
    int samples = 0;

    double total() const;
    void add(const RowTime& other);
};

/// How often each block of a function ran.
using BlockCounts = std::map<const SampledFunction*, std::vector<double>>;

struct ThreadTally {
    int threads = 0;
    size_t lanes = 0; ///< The entries of each row: `threads`, or more if the program had more.
    double wallSeconds = 0;
    double busySeconds = 0;
    double evaluations = 1; ///< Of a case, within that time.
    std::map<RowKey, RowTime> rows;
    std::map<const SampledFunction*, std::vector<int>> samplesByInstruction;
    std::map<RowKey, int> samplesLeftOut; ///< Of work outside the selected time.
    BlockCounts counts;                   ///< Per evaluation.

    /// Of all threads, waiting included.
    double totalSeconds() const { return std::max(busySeconds, threads * wallSeconds); }
};

struct Window {
    int64_t startNs = 0;
    int64_t endNs = 0;
};

enum class ChargeWaiting { ToLastFunction, ToWhole };

/// Tallies the samples within the windows, which are ascending and disjoint. With 0 for `threads`,
/// it counts those that did a fair part of the work.
ThreadTally tallySamples(std::span<const PlacedSample> samples, std::span<const Window> windows,
                         int threads, ChargeWaiting charge);

} // namespace opscope
