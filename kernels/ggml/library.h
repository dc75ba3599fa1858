#pragma once

#include "kernels/ggml/module.h"

#include <memory>

namespace opscope::ggml {

struct BufferType;
struct Registry;
struct DeviceHandle;
struct Backend;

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
