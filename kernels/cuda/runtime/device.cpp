#include "kernels/cuda/runtime/device.h"

#include "kernels/cuda/device/peaks.h"
#include "kernels/cuda/runtime/blas.h"
#include "kernels/plugin/backend_name.h"

#include <fmt/core.h>

namespace opscope::cuda {
namespace {

/// What cuBLAS recommends for Hopper. With its own workspace, it would allocate inside graphs.
constexpr size_t kBlasWorkspaceBytes = size_t{32} << 20;

int deviceCount() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        int driver = 0;
        cudaDriverGetVersion(&driver);
        throw Refusal(OPSCOPE_UNSUPPORTED,
                      driver == 0 ? "there is no NVIDIA driver on this machine"
                                  : fmt::format("CUDA: {}", cudaGetErrorString(status)));
    }
    return count;
}

std::string backendOf(int index) { return canonicalBackend(fmt::format("cuda{}", index)); }

cudaDeviceProp describe(const OpscopeHost& host, int index, const std::string& prefix) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    std::string bus(16, '\0');
    check(cudaDeviceGetPCIBusId(bus.data(), static_cast<int>(bus.size()), index));
    host.describe((prefix + "device").c_str(), properties.name);
    host.describe((prefix + "pci bus").c_str(), bus.c_str());
    host.describe((prefix + "features").c_str(),
                  fmt::format("sm_{}{} multiprocessors={} CUDA={}.{}", properties.major,
                              properties.minor, properties.multiProcessorCount,
                              CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10)
                      .c_str());
    return properties;
}

} // namespace

void check(cudaError_t status) {
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        throw Refusal(OPSCOPE_UNSUPPORTED, "it does not fit in the device's free memory");
    }
    if (status != cudaSuccess) {
        throw Refusal(OPSCOPE_FAILED, fmt::format("CUDA: {}", cudaGetErrorString(status)));
    }
}

Memory allocate(size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, std::max<size_t>(bytes, 1)));
    return Memory(static_cast<std::byte*>(memory));
}

Device::Device(const OpscopeHost& host, const std::string& backend) : m_host(host) {
    const int count = deviceCount();
    int index = 0;
    while (index < count && backendOf(index) != backend) {
        ++index;
    }
    if (index == count) {
        throw Refusal(OPSCOPE_UNSUPPORTED, fmt::format("it has no device {}", backend));
    }
    m_properties = describe(host, index, "");
    check(cudaSetDevice(index));
    cudaFuncAttributes code{};
    if (cudaFuncGetAttributes(&code, peakReadKernel().address) != cudaSuccess) {
        throw Refusal(OPSCOPE_UNSUPPORTED,
                      fmt::format("its kernels were not built for the {}; they need compute "
                                  "capability 8.0 or later",
                                  m_properties.name));
    }
    // Code for older devices does not wait for its turn, whatever it runs on.
    m_overlapsLaunches = code.ptxVersion >= 90;
    check(cudaStreamCreate(&m_stream));
}

cublasContext* Device::blas() {
    if (m_blas == nullptr) {
        m_blasWorkspace = allocate(kBlasWorkspaceBytes);
        check(cublasCreate(&m_blas));
        check(cublasSetStream(m_blas, m_stream));
        check(cublasSetWorkspace(m_blas, m_blasWorkspace.get(), kBlasWorkspaceBytes));
    }
    return m_blas;
}

void describeAllDevices(const OpscopeHost& host) {
    for (int index = 0; index < deviceCount(); ++index) {
        describe(host, index, backendOf(index) + " ");
    }
}

} // namespace opscope::cuda
