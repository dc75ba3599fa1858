#include "kernels/ggml/library.h"

#include "kernels/quant/types.h"

#include <fmt/core.h>

namespace opscope::ggml {

Library::Library(const std::filesystem::path& file) : Module(file) {
    if (find("ggml_backend_reg_dev_get") == nullptr) {
        throw Refusal(OPSCOPE_BAD_BUILD,
                      fmt::format("{} has no device interface; use a newer build", file.string()));
    }
    if (!hasKnownLayout(*this)) {
        throw Refusal(OPSCOPE_BAD_BUILD,
                      fmt::format("{} lays out tensors in an unknown way; use a newer opscope",
                                  file.string()));
    }
}

int32_t Library::type(std::string_view name) const {
    // ggml_type_name reads past its table for a number that the build lacks. Validating an empty
    // row is the one public call that checks the number first.
    const TypeInfo* info = findType(name);
    if (info == nullptr || !call<bool>("ggml_validate_row_data", info->ggufNumber, "", size_t{0}) ||
        info->name != call<const char*>("ggml_type_name", info->ggufNumber)) {
        throw Refusal(OPSCOPE_UNSUPPORTED, fmt::format("this build has no type {}", name));
    }
    return info->ggufNumber;
}

OwnedContext Library::newContext(size_t tensors) const {
    const size_t bytes = tensors * call<size_t>("ggml_tensor_overhead") +
                         call<size_t>("ggml_graph_overhead_custom", tensors, false);
    return {call<Context*>("ggml_init", InitParams{bytes, nullptr, true}),
            reinterpret_cast<void (*)(Context*)>(require("ggml_free"))};
}

Tensor* Library::newTensor(Context* context, std::string_view typeName, const int64_t* ne) const {
    return call<Tensor*>("ggml_new_tensor", context, type(typeName), 4, ne);
}

OwnedBuffer Library::own(Buffer* buffer) const {
    if (buffer == nullptr) {
        throw Refusal(OPSCOPE_FAILED, "out of memory on the device");
    }
    return {buffer, reinterpret_cast<void (*)(Buffer*)>(require("ggml_backend_buffer_free"))};
}

} // namespace opscope::ggml
