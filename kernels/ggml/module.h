#pragma once

// A ggml build's public C functions, found by name at run time. No ggml header is needed.
// The recorder uses this too, and links nothing of ours, so it is all inline.

#include "kernels/plugin/refusal.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <filesystem>

namespace opscope::ggml {

struct Context;
struct Graph;
struct Buffer;

/// `struct ggml_tensor`, up to its name. Confirm it with hasKnownLayout() before any use.
struct Tensor {
    int32_t type;
    Buffer* buffer;
    int64_t ne[4];
    size_t nb[4];
    int32_t op;
    int32_t params[16];
    int32_t flags;
    Tensor* sources[10];
    Tensor* viewOf;
    size_t viewOffset;
    void* data;
    char name[64];
};

struct InitParams {
    size_t bytes;
    void* memory;
    bool withoutData;
};

/// A shared library that stays loaded until the process ends.
class Module {
public:
    explicit Module(const std::filesystem::path& file) : m_handle(dlopen(file.c_str(), RTLD_NOW)) {
        if (m_handle == nullptr) {
            throw Refusal(OPSCOPE_BAD_BUILD, dlerror());
        }
    }

    /// Null where the library lacks it.
    void* find(const char* name) const { return dlsym(m_handle, name); }
    /// A missing function makes the case unsupported.
    void* require(const char* name) const {
        void* function = find(name);
        if (function == nullptr) {
            throw Refusal(OPSCOPE_UNSUPPORTED, std::string("this build has no ") + name);
        }
        return function;
    }

    /// The arguments must have exactly the types that the function declares.
    template <class Result = void, class... Arguments>
    Result call(const char* name, Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(require(name))(arguments...);
    }

private:
    void* m_handle;
};

/// Has ggml make a tensor and a view of it, and looks for their fields.
inline bool hasKnownLayout(const Module& base) {
    constexpr int32_t f16 = 1;
    constexpr std::array<int64_t, 4> shape{3, 5, 7, 11};
    constexpr std::array<size_t, 4> strides{2, 6, 30, 210};
    constexpr int32_t offset = 18;
    auto* context = base.call<Context*>("ggml_init", InitParams{1 << 14, nullptr, true});
    auto* whole = base.call<Tensor*>("ggml_new_tensor", context, f16, 4, shape.data());
    const auto* view =
        base.call<Tensor*>("ggml_view_1d", context, whole, int64_t{2}, size_t{offset});
    const bool isKnown =
        whole->type == f16 && whole->buffer == nullptr && std::ranges::equal(whole->ne, shape) &&
        std::ranges::equal(whole->nb, strides) && view->params[0] == offset &&
        view->sources[0] == whole && view->viewOf == whole && view->viewOffset == size_t{offset} &&
        base.call<const char*>("ggml_get_name", view) == &view->name[0];
    base.call("ggml_free", context);
    return isKnown;
}

} // namespace opscope::ggml
