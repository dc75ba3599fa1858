#pragma once

#include "kernels/plugin/opscope_plugin.h"

#include <cuda_runtime_api.h>
#include <memory>
#include <string>

struct cublasContext;

namespace opscope::cuda {

/// Throws a Refusal for an error. Lack of memory makes the case unsupported.
void check(cudaError_t status);

struct FreeOnDevice {
    void operator()(std::byte* memory) const { cudaFree(memory); }
};
using Memory = std::unique_ptr<std::byte, FreeOnDevice>;
Memory allocate(size_t bytes);

/// An open GPU. It lasts as long as the process.
class Device {
public:
    Device(const OpscopeHost& host, const std::string& backend);

    const OpscopeHost& host() const { return m_host; }
    const cudaDeviceProp& properties() const { return m_properties; }
    cudaStream_t stream() const { return m_stream; }
    /// Whether a kernel may start while the one before it still runs.
    bool overlapsLaunches() const { return m_overlapsLaunches; }
    /// Started on first use, which takes a while.
    cublasContext* blas();

private:
    const OpscopeHost& m_host;
    cudaDeviceProp m_properties{};
    cudaStream_t m_stream = nullptr;
    bool m_overlapsLaunches = false;
    cublasContext* m_blas = nullptr;
    Memory m_blasWorkspace;
};

void describeAllDevices(const OpscopeHost& host);

} // namespace opscope::cuda
