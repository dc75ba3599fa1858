#include "kernels/ggml/storage.h"

#include <array>
#include <cstring>
#include <span>

namespace opscope::ggml {
namespace {

constexpr int weightsUsage = 1;

} // namespace

Storage::Storage(const Device& device, const OpscopeTensor& host, const Tensor* shape,
                 BufferType* special, int copies, bool isOutput)
    : m_library(device.library()), m_host(host), m_context(m_library.newContext(copies + 2)),
      m_isMirror(special != nullptr || !device.isCpu()) {
    if (m_isMirror) {
        BufferType* type = special != nullptr ? special : device.bufferType();
        const auto alignment = m_library.call<size_t>("ggml_backend_buft_get_alignment", type);
        const auto size = m_library.call<size_t>("ggml_backend_buft_get_alloc_size", type, shape);
        m_stride = (std::max(size, size_t{1}) + alignment - 1) / alignment * alignment;
        m_guardBytes = isOutput ? OPSCOPE_GUARD_BYTES : 0;
        m_buffer = m_library.own(m_library.call<Buffer*>("ggml_backend_buft_alloc_buffer", type,
                                                         copies * m_stride + 2 * m_guardBytes));
    } else {
        m_stride = host.copyStride;
        m_buffer = m_library.own(m_library.call<Buffer*>(
            "ggml_backend_cpu_buffer_from_ptr", host.data, (copies - 1) * m_stride + host.bytes));
    }
    if (host.isWeight != 0) {
        m_library.call("ggml_backend_buffer_set_usage", m_buffer.get(), weightsUsage);
    }
    for (int copy = 0; copy < copies; ++copy) {
        m_copies.push_back(m_library.newTensor(m_context.get(), host.type, host.ne));
        placeAt(m_copies.back(), m_guardBytes + copy * m_stride);
    }
    if (m_guardBytes != 0) {
        constexpr std::array<int64_t, 4> guardShape{OPSCOPE_GUARD_BYTES, 1, 1, 1};
        for (const auto& [offset, image] :
             {std::pair(size_t{0}, hostBytes() - m_guardBytes),
              std::pair(m_guardBytes + m_stride, hostBytes() + host.bytes)}) {
            m_guards.emplace_back(m_library.newTensor(m_context.get(), "i8", guardShape.data()),
                                  image);
            placeAt(m_guards.back().first, offset);
        }
    }
    if (m_isMirror) {
        upload(special != nullptr);
    }
}

void Storage::placeAt(Tensor* tensor, size_t offset) const {
    auto* base = m_library.call<std::byte*>("ggml_backend_buffer_get_base", m_buffer.get());
    m_library.call("ggml_backend_tensor_alloc", m_buffer.get(), tensor, base + offset);
}

void Storage::upload(bool isSpecial) const {
    const auto set = [&](Tensor* tensor, const void* data, size_t bytes) {
        if (bytes != 0) {
            m_library.call("ggml_backend_tensor_set", tensor, data, size_t{0}, bytes);
        }
    };
    set(m_copies.front(), m_host.data, m_host.bytes);
    for (Tensor* copy : std::span(m_copies).subspan(1)) {
        if (isSpecial) {
            // Special buffers are host memory, and copying is many times faster than rearranging.
            std::memcpy(m_library.call<void*>("ggml_get_data", copy),
                        m_library.call<void*>("ggml_get_data", m_copies.front()), m_stride);
        } else {
            set(copy, m_host.data, m_host.bytes);
        }
    }
    for (const auto& [guard, image] : m_guards) {
        set(guard, image, m_guardBytes);
    }
}

void Storage::readBack() const {
    if (!m_isMirror || m_host.bytes == 0) {
        return;
    }
    m_library.call("ggml_backend_tensor_get", m_copies.front(), m_host.data, size_t{0},
                   m_host.bytes);
    for (const auto& [guard, image] : m_guards) {
        m_library.call("ggml_backend_tensor_get", guard, image, size_t{0}, m_guardBytes);
    }
}

} // namespace opscope::ggml
