#pragma once

#include "collector/worker/wire.h"

#include <span>

namespace opscope {

/// A prepare request in the form that plugins take.
class Job {
public:
    Job(PrepareRequest request, std::span<std::byte> inputs, std::span<std::byte> scratch);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    const OpscopeJob& get() const { return m_job; }
    /// Maps every page now, so that no fault is timed.
    void touchMemory() const;

private:
    PrepareRequest m_request;
    std::vector<std::vector<OpscopeParam>> m_params;
    std::vector<OpscopeTensor> m_tensors;
    OpscopeJob m_job{};
};

} // namespace opscope
