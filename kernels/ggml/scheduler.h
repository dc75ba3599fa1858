#pragma once

#include "kernels/ggml/prepared_job.h"

namespace opscope::ggml {

/// Chooses where a job runs. That is the device that was asked for, except that llama.cpp hands a
/// model's large products on the CPU to the build's BLAS backend, and so a replay must too.
class Scheduler {
public:
    Scheduler(const OpscopeHost& host, const OpscopeOpen& request);

    const Device& device() const { return m_device; }
    std::unique_ptr<PreparedJob> prepare(const OpscopeJob& job);

private:
    Device m_device;
    std::string m_build;
    int32_t m_threads;
    bool m_mayHaveBlas;
    OpscopeHost m_silentHost;
    std::optional<Device> m_blas; ///< Opened when first needed, because that is slow.
};

} // namespace opscope::ggml
