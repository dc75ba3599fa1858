#include "collector/worker/child/job.h"

#include <algorithm>

namespace opscope {

Job::Job(PrepareRequest request, std::span<std::byte> inputs, std::span<std::byte> scratch)
    : m_request(std::move(request)), m_params(m_request.tensors.size()) {
    for (size_t i = 0; i < m_request.tensors.size(); ++i) {
        const Tensor& tensor = m_request.tensors[i];
        for (const auto& param : tensor.params) {
            m_params[i].push_back({param.name.c_str(), param.values.data(),
                                   static_cast<int32_t>(param.values.size())});
        }
        const auto& place = m_request.placements[tensor.viewOf >= 0 ? tensor.viewOf : i];
        OpscopeTensor converted{.op = tensor.op.c_str(),
                                .type = tensor.type.c_str(),
                                .sources = tensor.sources.data(),
                                .sourceCount = static_cast<int32_t>(tensor.sources.size()),
                                .params = m_params[i].data(),
                                .paramCount = static_cast<int32_t>(m_params[i].size()),
                                .viewOf = tensor.viewOf,
                                .viewOffset = tensor.viewOffset,
                                .isWeight = tensor.isWeight && tensor.isInput() && !place.inScratch,
                                .isWritten = place.inScratch,
                                .data = (place.inScratch ? scratch : inputs).data() + place.offset +
                                        tensor.viewOffset,
                                .bytes = tensor.bytes,
                                .copyStride = place.copyStride};
        std::ranges::copy(tensor.ne, converted.ne);
        std::ranges::copy(tensor.nb, converted.nb);
        m_tensors.push_back(converted);
    }
    m_job = {m_tensors.data(),       static_cast<int32_t>(m_tensors.size()),
             m_request.copies,       m_request.isCold,
             m_request.modelWeights, m_request.variant.c_str()};
}

void Job::touchMemory() const {
    constexpr size_t pageBytes = 4096;
    for (const auto& tensor : m_tensors) {
        const auto* memory = static_cast<const volatile char*>(tensor.data);
        const size_t bytes =
            tensor.viewOf >= 0 ? 0 : (m_job.copies - 1) * tensor.copyStride + tensor.bytes;
        for (size_t offset = 0; offset < bytes; offset += pageBytes) {
            static_cast<void>(memory[offset]);
        }
    }
}

} // namespace opscope
