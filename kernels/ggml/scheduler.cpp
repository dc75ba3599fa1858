#include "kernels/ggml/scheduler.h"

#include "kernels/plugin/tensor_access.h"

namespace opscope::ggml {
namespace {

bool isBatchedModelProduct(const OpscopeJob& job) {
    const auto& output = tensorsOf(job).back();
    return job.modelWeights != 0 && paramValue(output, "in_model") != 0 && output.ne[1] > 1;
}

} // namespace

Scheduler::Scheduler(const OpscopeHost& host, const OpscopeOpen& request)
    : m_device(host, request), m_build(request.build), m_threads(request.threads),
      m_mayHaveBlas(std::string_view(request.backend) == "cpu"),
      m_silentHost{host.explain, [](const char*, const char*) {}} {}

std::unique_ptr<PreparedJob> Scheduler::prepare(const OpscopeJob& job) {
    auto prepared = std::make_unique<PreparedJob>(m_device, job);
    if (!m_mayHaveBlas || prepared->hasSpecialWeights() || !isBatchedModelProduct(job)) {
        return prepared;
    }
    try {
        if (!m_blas) {
            m_blas.emplace(m_silentHost, OpscopeOpen{m_build.c_str(), "blas", m_threads});
        }
        prepared = std::make_unique<PreparedJob>(*m_blas, job);
        m_device.host().describe("ran on", "blas");
    } catch (const Refusal& refusal) {
        if (refusal.status() != OPSCOPE_UNSUPPORTED) {
            throw;
        }
        m_mayHaveBlas = m_blas.has_value();
    }
    return prepared;
}

} // namespace opscope::ggml
