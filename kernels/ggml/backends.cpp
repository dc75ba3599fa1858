#include "kernels/ggml/backends.h"

#include "kernels/plugin/backend_name.h"

#include <algorithm>
#include <optional>

namespace opscope::ggml {
namespace {

std::string kindOf(const std::string& libraryName) {
    return libraryName.substr(0, libraryName.find('-'));
}

Registry* registryOf(const Module& module, const std::string& kind) {
    // Linked backends have no common entry point, and HIP and MUSA keep CUDA's names.
    for (const auto& entry :
         {std::string("ggml_backend_init"), "ggml_backend_" + kind + "_reg",
          std::string("ggml_backend_vk_reg"), std::string("ggml_backend_cuda_reg")}) {
        if (module.find(entry.c_str()) != nullptr) {
            return module.call<Registry*>(entry.c_str());
        }
    }
    return nullptr;
}

int scoreOf(const std::filesystem::path& file) {
    try {
        return Module(file).call<int>("ggml_backend_score");
    } catch (const Refusal&) {
        return 0; // Like llama.cpp, pass over a variant that does not load.
    }
}

} // namespace

std::vector<std::string> backendKinds(const Layout& layout) {
    std::vector<std::string> kinds;
    for (const auto& backend : layout.backends) {
        if (auto kind = kindOf(backend.first); std::ranges::find(kinds, kind) == kinds.end()) {
            kinds.push_back(std::move(kind));
        }
    }
    return kinds;
}

std::vector<FoundDevice> loadDevices(const Library& library, const Layout& layout,
                                     const std::string& kind) {
    std::string chosen = kind;
    int bestScore = 0;
    for (const auto& [name, file] : layout.backends) {
        if (name != kind && kindOf(name) == kind) {
            if (const int score = scoreOf(file); score > bestScore) {
                bestScore = score;
                chosen = name;
            }
        }
    }
    if (!layout.backends.contains(chosen)) {
        return {};
    }
    const Module module(layout.backends.at(chosen));
    if (module.find("ggml_backend_score") != nullptr &&
        module.call<int>("ggml_backend_score") == 0) {
        return {};
    }
    Registry* registry = registryOf(module, kind);
    const size_t count =
        registry == nullptr ? 0 : library.call<size_t>("ggml_backend_reg_dev_count", registry);
    std::vector<FoundDevice> devices;
    for (size_t i = 0; i < count; ++i) {
        auto* handle = library.call<DeviceHandle*>("ggml_backend_reg_dev_get", registry, i);
        devices.push_back(
            {canonicalBackend(library.call<const char*>("ggml_backend_dev_name", handle)), registry,
             handle, chosen == kind ? "" : chosen.substr(kind.size() + 1)});
    }
    return devices;
}

} // namespace opscope::ggml
