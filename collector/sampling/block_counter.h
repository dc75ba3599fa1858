#pragma once

#include "collector/sampling/agent_link.h"
#include "collector/sampling/tally.h"

namespace opscope {

/// Counts how often each block of a tally's functions runs, in the processes that are started with
/// its environment.
class BlockCounter {
public:
    explicit BlockCounter(const ThreadTally& tally);

    bool hasWork() const { return m_link.has_value(); }
    std::vector<std::string> addedTo(std::vector<std::string> settings) const;

    /// Both need the processes to be frozen or gone.
    void reset();
    /// Of the modules that could be patched.
    BlockCounts counts(double evaluations) const;

private:
    struct Patched {
        const Module* module = nullptr;
        std::vector<const SampledFunction*> functions;
        size_t firstCounter = 0;
        CountingCode code;
    };

    void share();
    std::span<uint64_t> countersInUse() const;

    std::vector<Patched> m_modules;
    size_t m_counters = 0;
    std::optional<AgentLink> m_link;
};

} // namespace opscope
