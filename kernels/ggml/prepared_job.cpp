#include "kernels/ggml/prepared_job.h"

#include "kernels/ggml/ops/op_call.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope::ggml {
namespace {

// Some ggml functions make helper tensors of their own.
constexpr size_t objectsPerTensor = 2;

bool isInput(const OpscopeTensor& tensor) { return *tensor.op == '\0'; }

} // namespace

PreparedJob::PreparedJob(const Device& device, const OpscopeJob& job)
    : m_device(device), m_job(job), m_storage(job.tensorCount) {
    const auto tensors = tensorsOf(job);
    const auto context = device.library().newContext(objectsPerTensor * tensors.size());
    const auto built = buildWithoutMemory(context.get());
    for (size_t i = 0; i < tensors.size(); ++i) {
        if (!isInput(tensors[i]) && !device.supports(built[i])) {
            throw Refusal(OPSCOPE_UNSUPPORTED,
                          fmt::format("the device does not support this {}", tensors[i].op));
        }
    }
    for (size_t i = 0; i < tensors.size(); ++i) {
        if (tensors[i].viewOf >= 0) {
            continue;
        }
        BufferType* special = specialBufferType(i, built);
        if (special != nullptr) {
            m_hasSpecialWeights = true;
            device.host().describe(
                "weights", device.library().call<const char*>("ggml_backend_buft_name", special));
        }
        m_storage[i].emplace(device, tensors[i], built[i], special,
                             tensors[i].isWeight != 0 ? job.copies : 1, i == outputOwner());
    }
}

size_t PreparedJob::outputOwner() const {
    const int32_t viewed = tensorsOf(m_job).back().viewOf;
    return viewed >= 0 ? viewed : m_job.tensorCount - 1;
}

std::vector<Tensor*> PreparedJob::buildWithoutMemory(Context* context) const {
    const Library& library = m_device.library();
    std::vector<Tensor*> built;
    for (const auto& tensor : tensorsOf(m_job)) {
        built.push_back(isInput(tensor) ? library.newTensor(context, tensor.type, tensor.ne)
                                        : buildOp({library, context, tensor, built}));
        if (!std::ranges::equal(built.back()->ne, tensor.ne) ||
            built.back()->type != library.type(tensor.type)) {
            throw Refusal(OPSCOPE_UNSUPPORTED,
                          fmt::format("this build gives {} another shape or type", tensor.op));
        }
    }
    return built;
}

// As llama.cpp does: lend the weight an empty buffer of each type, and ask about its ops. Filling
// a buffer of the wrong type would crash.
BufferType* PreparedJob::specialBufferType(size_t index, std::span<Tensor* const> built) const {
    const auto tensors = tensorsOf(m_job);
    const auto owner = static_cast<int32_t>(index);
    if (m_job.modelWeights == 0 || tensors[index].isWeight == 0 ||
        std::ranges::find(tensors, owner, &OpscopeTensor::viewOf) != tensors.end()) {
        return nullptr;
    }
    const Library& library = m_device.library();
    for (BufferType* type : m_device.weightBufferTypes()) {
        const auto empty =
            library.own(library.call<Buffer*>("ggml_backend_buft_alloc_buffer", type, size_t{0}));
        built[index]->buffer = empty.get();
        bool isSupported = true;
        for (size_t user = index + 1; user < tensors.size(); ++user) {
            const std::span sources(tensors[user].sources, tensors[user].sourceCount);
            if (std::ranges::find(sources, owner) != sources.end()) {
                isSupported = isSupported && m_device.supports(built[user]);
            }
        }
        built[index]->buffer = nullptr;
        if (isSupported) {
            return type;
        }
    }
    return nullptr;
}

void PreparedJob::stage(int firstCopy, int repetitions) {
    // Keeping the graph lets the CUDA backend replay its capture.
    if (m_graph != nullptr && m_staged == std::pair(firstCopy, repetitions)) {
        return;
    }
    const Library& library = m_device.library();
    const auto tensors = tensorsOf(m_job);
    const size_t capacity = objectsPerTensor * tensors.size() * repetitions + 1;
    m_graphContext.reset();
    m_graphContext = library.newContext(capacity);
    Context* context = m_graphContext.get();
    m_graph = library.call<Graph*>("ggml_new_graph_custom", context, capacity, false);
    m_staged = {firstCopy, repetitions};

    std::vector<Tensor*> built(tensors.size());
    for (int repetition = 0; repetition < repetitions; ++repetition) {
        for (size_t i = 0; i < tensors.size(); ++i) {
            const auto& tensor = tensors[i];
            if (tensor.isWeight != 0 && isInput(tensor)) {
                built[i] = m_storage[i]->weight((firstCopy + repetition) % m_job.copies);
            } else if (!isInput(tensor)) {
                built[i] = buildOp({library, context, tensor, built});
                if (tensor.viewOf >= 0) {
                    library.call("ggml_backend_view_init", built[i]);
                } else {
                    m_storage[i]->place(built[i]);
                }
                library.call("ggml_build_forward_expand", m_graph, built[i]);
            } else if (repetition == 0 || m_job.isCold != 0) {
                // The Vulkan backend converts an activation once per tensor object.
                built[i] = library.newTensor(context, tensor.type, tensor.ne);
                m_storage[i]->place(built[i]);
            }
        }
    }
    if (!m_device.isCpu()) {
        // The CUDA backend reads one node past a fusable chain, which never ends a model's graph.
        Tensor* idle = library.call<Tensor*>("ggml_transpose", context, built.back());
        library.call("ggml_backend_view_init", idle);
        library.call("ggml_build_forward_expand", m_graph, idle);
    }
}

} // namespace opscope::ggml
