#pragma once

// Samples every thread of the processes that the calling thread starts, and of all that they start.

#include <cstdint>
#include <memory>
#include <string>
#include <sys/types.h>
#include <vector>

namespace opscope {

struct Sample {
    int64_t timeNs = 0;
    int64_t cpuNs = 0;    ///< The time that it stands for.
    uint64_t address = 0; ///< In user code, also where the thread was in the kernel.
    pid_t process = 0;
    pid_t thread = 0;
    bool inKernel = false;
};

struct Mapping {
    int64_t timeNs = 0;
    pid_t process = 0;
    uint64_t start = 0;
    uint64_t bytes = 0;
    uint64_t offset = 0;
    std::string path;
};

struct Fork {
    int64_t timeNs = 0;
    pid_t child = 0;
    pid_t parent = 0;
};

struct SampleLog {
    std::vector<Sample> samples;
    std::vector<Mapping> mappings;
    std::vector<Fork> forks;
    std::vector<std::string> programs; ///< A name for each exec.
    uint64_t lost = 0;
};

enum class SamplingMethod { PerfEvents, Timers };

class Sampler {
public:
    virtual ~Sampler() = default;
    /// These NAME=VALUE settings, with what a sampled process needs.
    virtual std::vector<std::string> addedTo(std::vector<std::string> settings) const {
        return settings;
    }
    /// Once the processes have ended or are frozen. Nothing in it is ordered.
    virtual SampleLog finish() = 0;
};

/// Throws std::system_error where the kernel forbids it.
std::unique_ptr<Sampler> samplePerfEvents(int64_t periodNs);
std::unique_ptr<Sampler> sampleTimers(int64_t periodNs);

} // namespace opscope
