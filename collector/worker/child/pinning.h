#pragma once

#include <map>
#include <span>
#include <sys/types.h>
#include <vector>

namespace opscope {

/// Pins a plugin's threads by id, whatever runtime made them: ggml's own mask is ignored by some
/// builds.
class Pinning {
public:
    /// `cpus` is as in OpenRequest.
    Pinning(std::vector<int> cpus, int threads);

    /// Lets the calling thread, and threads that it starts, move freely for untimed work.
    void release();
    /// Call these around a first run, which shows which threads do the work.
    void watch();
    void pinBusyThreads();

private:
    std::span<const int> timedCpus() const;

    std::vector<int> m_cpus;
    size_t m_threads;
    bool m_hasPinned = false;
    std::map<pid_t, long> m_runTimes;
};

} // namespace opscope
