#pragma once

// What a device can do at best, and how much of that a result or a loop reaches.

#include "db/store/records.h"

namespace opscope {

struct Ceilings {
    /// GB/s by the least working set, in KiB, that is this slow. The last is memory.
    std::map<double, double> bandwidths;
    /// By the type that is multiplied: f32, f16 or i8.
    std::map<std::string, double> gflops;

    /// `16 KiB 190 GB/s, 65536 KiB 31 GB/s, f32 101 GFLOPS`
    std::string text() const;
    /// Empty unless all of the text is such a list, with a bandwidth.
    static std::optional<Ceilings> parse(const std::string& text);

    double bandwidthAt(double workingSetBytes) const;
};

/// A backend with a thread count, which has ceilings of its own.
using DeviceKey = std::pair<std::string, std::optional<int>>;

/// `cpu with 2 threads`
std::string deviceText(const DeviceKey& device);
/// The name under which a run's `observed` facts hold the text of a device's ceilings.
std::string ceilingsFact(const DeviceKey& device);
/// Those that the run has times on, ascending.
std::vector<DeviceKey> timedDevices(const Run& run);

struct RooflinePlace {
    double share = 0;  ///< The least time that the ceilings allow ÷ the time taken.
    std::string bound; ///< The ceiling that sets that time: memory, cache, f32, f16 or i8.
    /// Empty for work that is rated in bytes.
    std::optional<double> gflops;
    std::optional<double> flopPerByte;

    /// By more than the ceilings' own uncertainty. The count of work or the time is then suspect.
    bool isAbove() const { return share > 1.1; }
};

/// The ceilings that are stored with one run.
class Roofline {
public:
    explicit Roofline(const RunHeader& run);

    bool isEmpty() const { return m_ceilings.empty(); }
    /// Null where the run has none for the device.
    const Ceilings* of(const DeviceKey& device) const;

    /// Empty without ceilings, a time or a count of work.
    std::optional<RooflinePlace> place(const Result& result) const;
    /// A loop's bytes are counted at the core, so it is held against the fastest cache.
    std::optional<RooflinePlace> place(const LoopAtThreads& loop) const;

private:
    std::map<std::string, Ceilings> m_ceilings; ///< By their fact's name.
};

} // namespace opscope
