#pragma once

// The messages between the collector and a worker. Each request gets one reply.

#include "db/store/records.h"
#include "kernels/cases/graph.h"
#include "kernels/plugin/opscope_plugin.h"

#include <variant>

namespace opscope {

/// The descriptors that a worker is started with.
constexpr int channelDescriptor = 3;
constexpr int inputsDescriptor = 4;  ///< Mapped read-only.
constexpr int scratchDescriptor = 5; ///< Everything that ops write.

struct OpenRequest {
    std::string plugin;
    std::string build;
    std::string backend;
    int threads = 1;
    /// One per thread, then any that untimed work may also use. Empty leaves placement to Linux.
    std::vector<int> cpus;
};

/// Where a tensor that owns its memory lies in the shared memory.
struct Placement {
    bool inScratch = false;
    uint64_t offset = 0;
    uint64_t copyStride = 0;
};

struct PrepareRequest {
    std::vector<Tensor> tensors;
    std::vector<Placement> placements; ///< One per tensor; ignored for views.
    int copies = 1;
    bool isCold = false;
    bool modelWeights = false;
    std::string variant;
};

struct Batch {
    int firstCopy = 0;
    int repetitions = 1;
};

struct RunRequest {
    std::vector<Batch> batches;
    bool readBack = false;
    bool inspect = false; ///< Afterwards, on the last batch.
};

struct ReleaseRequest {};

using Request = std::variant<OpenRequest, PrepareRequest, RunRequest, ReleaseRequest>;

struct Reply {
    OpscopeStatus status = OPSCOPE_OK;
    std::string reason;
    Facts facts;
    bool isCpu = false;
    uint64_t cacheBytes = 0;
    std::vector<double> batchTimesUs;
    std::vector<int64_t> batchStartsNs; ///< On CLOCK_MONOTONIC.
    std::vector<std::string> variants;  ///< Of a job that was prepared without naming one.
};

/// A failure to send shows when the answer is awaited.
void sendMessage(int channel, const Request& request);
void sendMessage(int channel, const Reply& reply);

/// Empty once the other end is gone.
std::optional<Request> receiveRequest(int channel);
std::optional<Reply> receiveReply(int channel);

} // namespace opscope
