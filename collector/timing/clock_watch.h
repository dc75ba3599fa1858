#pragma once

#include "collector/timing/gpu.h"
#include "db/store/records.h"

namespace opscope {

/// Watches the clocks of the GPUs of one visit. In a turn, each side runs one slice.
class ClockWatch {
public:
    /// Does nothing without a GPU.
    void add(const Gpu* gpu, Result& result);

    /// After each slice.
    void look();
    /// Ends a turn. True if a clock changed during it, so that its slices cannot be compared.
    /// Clocks that never settle are the machine's real state, so only a part of the turns is
    /// rejected.
    bool rejectsTurn();
    /// Adds what was seen to the facts of the results.
    void describe() const;

private:
    struct Watched {
        const Gpu* gpu;
        Result* result;
        GpuState last;
    };

    std::vector<Watched> m_watched;
    bool m_hasChanged = false;
    int m_kept = 0;
    int m_rejected = 0;
};

} // namespace opscope
