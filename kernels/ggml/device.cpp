#include "kernels/ggml/device.h"

#include "kernels/ggml/backends.h"
#include "kernels/ggml/log.h"
#include "kernels/ggml/ops/op_numbers.h"
#include "kernels/plugin/backend_name.h"
#include "kernels/trace/tracer.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace opscope::ggml {
namespace {

struct Feature {
    const char* name;
    const char* value;
};

constexpr int cpuDeviceType = 0;

std::string featuresOf(const Library& library, Registry* registry) {
    std::string words;
    if (auto* get =
            backendFunction<Feature*(Registry*)>(library, registry, "ggml_backend_get_features")) {
        for (const Feature* feature = get(registry); feature->name != nullptr; ++feature) {
            words += fmt::format("{}{}", words.empty() ? "" : " ", feature->name);
            if (std::string_view(feature->value) != "1") {
                words += fmt::format("={}", feature->value);
            }
        }
    }
    return words;
}

void describe(const OpscopeHost& host, const Library& library, const FoundDevice& device,
              const std::string& prefix) {
    const std::string description =
        library.call<const char*>("ggml_backend_dev_description", device.handle);
    const auto capabilities = capabilitiesFromLog(description);
    auto features = featuresOf(library, device.registry);
    features += (features.empty() || capabilities.empty() ? "" : " ") + capabilities;
    for (const auto& [key, value] :
         {std::pair("device", description), std::pair("variant", device.variant),
          std::pair("features", features)}) {
        if (!value.empty()) {
            host.describe((prefix + key).c_str(), value.c_str());
        }
    }
}

// ggml does not report cache sizes, but its CUDA backend has loaded the driver, which does. It also
// gives the address under which the collector can watch the device's clocks.
uint64_t describeCudaDevice(const OpscopeHost& host, const std::string& backend) {
    constexpr int l2CacheSizeAttribute = 38;
    const auto colon = backend.find(':');
    const Module driver("libcuda.so.1");
    int device = 0;
    int bytes = 0;
    driver.call<int>("cuDeviceGet", &device,
                     colon == std::string::npos ? 0 : std::stoi(backend.substr(colon + 1)));
    driver.call<int>("cuDeviceGetAttribute", &bytes, l2CacheSizeAttribute, device);
    std::array<char, 16> bus{};
    driver.call<int>("cuDeviceGetPCIBusId", bus.data(), static_cast<int>(bus.size()), device);
    host.describe("pci bus", bus.data());
    return bytes;
}

std::string whyMissing(const Layout& layout, const std::string& backend, const std::string& kind) {
    const auto kinds = backendKinds(layout);
    if (std::ranges::find(kinds, kind) != kinds.end()) {
        return fmt::format("it finds no device {} on this machine{}", backend,
                           kind == "vulkan" ? " (ggml skips a software device unless "
                                              "GGML_VK_VISIBLE_DEVICES names it)"
                                            : "");
    }
    std::string names;
    for (const auto& name : kinds) {
        names += (names.empty() ? "" : ", ") + name;
    }
    return fmt::format("it has no device {}; its backends are: {}", backend, names);
}

} // namespace

Device::Device(const OpscopeHost& host, const OpscopeOpen& request) : m_host(host) {
    const auto layout = findLayout(request.build);
    // Base comes first and by absolute path. The backends then find it already loaded, and not
    // through a run path that, in a copied folder, still points to the original.
    m_library = std::make_unique<Library>(layout.base);
    captureLog(*m_library, host);
    for (const auto& [key, function] :
         {std::pair("commit", "ggml_commit"), std::pair("ggml version", "ggml_version")}) {
        if (m_library->find(function) != nullptr) {
            host.describe(key, m_library->call<const char*>(function));
        }
    }

    const std::string backend = request.backend;
    if (backend == opNumbersRequest) {
        describeOpNumbers(*m_library, host);
        return;
    }
    const auto kind = backend.substr(0, backend.find(':'));
    auto kinds = backendKinds(layout);
    const bool isKnownKind = std::ranges::find(kinds, kind) != kinds.end();
    // Other devices are not named after their library: ROCm0 is in libggml-hip.
    for (const auto& candidate : isKnownKind ? std::vector{kind} : kinds) {
        std::vector<FoundDevice> devices;
        try {
            devices = loadDevices(*m_library, layout, candidate);
        } catch (const Refusal& refusal) {
            if (isKnownKind) {
                throw Refusal(OPSCOPE_UNSUPPORTED, refusal.what());
            }
            if (backend.empty()) {
                host.describe((candidate + " problem").c_str(), refusal.what());
            }
        }
        for (const auto& device : devices) {
            if (backend.empty()) {
                describe(host, *m_library, device, device.name + " ");
            } else if (device.name == backend) {
                open(device.registry, device.handle, request.threads);
                describe(host, *m_library, device, "");
                m_isCuda = kind == "cuda";
                m_cacheBytes = m_isCuda ? describeCudaDevice(host, backend) : 0;
                return;
            }
        }
    }
    if (!backend.empty()) {
        throw Refusal(OPSCOPE_UNSUPPORTED, whyMissing(layout, backend, kind));
    }
}

void Device::open(Registry* registry, DeviceHandle* handle, int threads) {
    const Library& ggml = *m_library;
    m_handle = handle;
    m_backend = ggml.call<Backend*>("ggml_backend_dev_init", handle, static_cast<char*>(nullptr));
    if (m_backend == nullptr) {
        throw Refusal(OPSCOPE_FAILED, "the device did not start");
    }
    m_compute = reinterpret_cast<decltype(m_compute)>(ggml.require("ggml_backend_graph_compute"));
    auto* setThreads =
        backendFunction<void(Backend*, int)>(ggml, registry, "ggml_backend_set_n_threads");
    m_isCpu = setThreads != nullptr && ggml.call<bool>("ggml_backend_buft_is_host", bufferType());
    if (m_isCpu) {
        setThreads(m_backend, threads);
    }
    if (ggml.call<int>("ggml_backend_dev_type", handle) != cpuDeviceType) {
        return;
    }

    // llama.cpp keeps one pool; without it, a build without OpenMP starts threads for each graph.
    auto* newPool = backendFunction<void*(void*)>(ggml, registry, "ggml_threadpool_new");
    auto* setPool =
        backendFunction<void(Backend*, void*)>(ggml, registry, "ggml_backend_cpu_set_threadpool");
    if (newPool != nullptr && setPool != nullptr) {
        std::array<uint64_t, 1024> opaqueParams{};
        ggml.call("ggml_threadpool_params_init", opaqueParams.data(), threads);
        setPool(m_backend, newPool(opaqueParams.data()));
    }
    if (auto* extraTypes = backendFunction<BufferType**(DeviceHandle*)>(
            ggml, registry, "ggml_backend_dev_get_extra_bufts")) {
        for (BufferType** type = extraTypes(handle); type != nullptr && *type != nullptr; ++type) {
            m_weightBufferTypes.push_back(*type);
        }
    }
}

BufferType* Device::bufferType() const {
    return m_library->call<BufferType*>("ggml_backend_dev_buffer_type", m_handle);
}

bool Device::supports(const Tensor* node) const {
    return m_library->call<bool>("ggml_backend_dev_supports_op", m_handle, node);
}

void Device::compute(Graph* graph) const {
    if (const int status = m_compute(m_backend, graph); status != 0) {
        throw Refusal(OPSCOPE_FAILED,
                      m_library->call<const char*>("ggml_status_to_string", status));
    }
}

void Device::inspect(Graph* graph, int repetitions) const {
    if (m_isCuda) {
        traceKernels(m_host, "device time (us)", repetitions, [&] { compute(graph); });
    }
}

} // namespace opscope::ggml
