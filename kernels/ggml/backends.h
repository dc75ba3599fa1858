#pragma once

// Loading a build's backend libraries, and naming their devices.

#include "kernels/ggml/layout.h"
#include "kernels/ggml/library.h"

#include <vector>

namespace opscope::ggml {

struct FoundDevice {
    std::string name; ///< As `--backend` takes it: cpu, cuda, cuda:1.
    Registry* registry = nullptr;
    DeviceHandle* handle = nullptr;
    std::string variant; ///< Which of several loadable variants was chosen.
};

/// cpu, cuda, vulkan, ...: one per backend, however many variants it has.
std::vector<std::string> backendKinds(const Layout& layout);

/// Loads one kind of backend. Among variants it takes the best score, as llama.cpp does.
std::vector<FoundDevice> loadDevices(const Library& library, const Layout& layout,
                                     const std::string& kind);

/// A function that a backend offers through its registry; null if it does not.
template <class Signature>
Signature* backendFunction(const Library& library, Registry* registry, const char* name) {
    return reinterpret_cast<Signature*>(
        library.call<void*>("ggml_backend_reg_get_proc_address", registry, name));
}

} // namespace opscope::ggml
