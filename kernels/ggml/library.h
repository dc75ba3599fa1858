#pragma once

// A ggml build's public C functions, found by name at run time. No ggml header is needed.

#include "kernels/plugin/refusal.h"

#include <filesystem>
#include <memory>

namespace opscope::ggml {

struct Context;
struct Graph;
struct Buffer;
struct BufferType;
struct Registry;
struct DeviceHandle;
struct Backend;

/// The first members of `struct ggml_tensor`. Library confirms this layout before any use.
struct Tensor {
    int32_t type;
    Buffer* buffer;
    int64_t ne[4];
    size_t nb[4];
};

/// A shared library that stays loaded until the process ends.
class Module {
public:
    explicit Module(const std::filesystem::path& file);

    /// Null where the library lacks it.
    void* find(const char* name) const;
    /// A missing function makes the case unsupported.
    void* require(const char* name) const;

    /// The arguments must have exactly the types that the function declares.
    template <class Result = void, class... Arguments>
    Result call(const char* name, Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(require(name))(arguments...);
    }

private:
    void* m_handle;
};

using OwnedContext = std::unique_ptr<Context, void (*)(Context*)>;
using OwnedBuffer = std::unique_ptr<Buffer, void (*)(Buffer*)>;

/// libggml-base.
class Library : public Module {
public:
    explicit Library(const std::filesystem::path& file);

    /// The build's own number for a type. An unknown name makes the case unsupported.
    int32_t type(std::string_view name) const;

    /// Room for that many tensor descriptions, and for one graph of them.
    OwnedContext newContext(size_t tensors) const;
    Tensor* newTensor(Context* context, std::string_view typeName, const int64_t* ne) const;
    OwnedBuffer own(Buffer* buffer) const;
};

} // namespace opscope::ggml
