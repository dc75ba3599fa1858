#include "kernels/recorder/graph_text.h"

#include "kernels/recorder/token_context.h"

#include <span>

namespace opscope::recorder {
namespace {

using ggml::Tensor;

constexpr int32_t computeFlag = 16;
constexpr int weightsUsage = 1;

void mix(size_t& hash, std::string_view bytes) {
    hash = hash * 0x9e3779b97f4a7c15 + std::hash<std::string_view>()(bytes);
}

/// Everything about a tensor that its description depends on, apart from its sources.
void mix(size_t& hash, const Tensor& tensor, bool withParams) {
    const auto* end = withParams ? &tensor.flags : &tensor.op;
    mix(hash, {reinterpret_cast<const char*>(tensor.ne), reinterpret_cast<const char*>(end)});
    mix(hash, tensor.name);
    hash += static_cast<size_t>(tensor.type);
}

std::string listText(const auto& values) {
    std::string text;
    for (const auto value : values) {
        text += (text.empty() ? "[" : ",") + std::to_string(value);
    }
    return text + "]";
}

/// ggml numbers a node that the program left unnamed. What it reads says more than that.
const char* nameOf(const Tensor& tensor) {
    const bool isUnnamed = std::string_view(tensor.name).starts_with("node_");
    return isUnnamed && tensor.sources[0] != nullptr ? tensor.sources[0]->name : tensor.name;
}

std::string field(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    return "\t" + text;
}

} // namespace

GraphText::GraphText(const char* library)
    : m_base(library), m_skipsNodes(m_base.find("ggml_build_forward_select") != nullptr) {
    if (!ggml::hasKnownLayout(m_base)) {
        throw std::runtime_error(
            "its ggml lays out tensors in an unknown way; use a newer opscope");
    }
}

std::string GraphText::linesOf(ggml::Graph* graph) {
    std::vector<Node> nodes;
    std::vector<const Tensor*> contexts;
    size_t hash = 0;
    for (const Tensor* tensor : std::span(m_base.call<Tensor**>("ggml_graph_nodes", graph),
                                          m_base.call<int>("ggml_graph_n_nodes", graph))) {
        if (!doesWork(*tensor)) {
            continue;
        }
        const Tensor* context = contextSourceOf(*tensor, opOf(*tensor));
        const auto place = std::ranges::find(contexts, context) - contexts.begin();
        if (context != nullptr && place == std::ssize(contexts)) {
            contexts.push_back(context);
        }
        nodes.push_back({tensor, context == nullptr ? -1 : place});
        mix(hash, *tensor, true);
        for (const Tensor* source : tensor->sources) {
            if (source != nullptr) {
                mix(hash, *source, false);
            }
        }
    }

    std::string text;
    const auto id = field(std::to_string(hash));
    if (m_described.insert(hash).second) {
        text = "graph" + id + "\n";
        for (const auto& [tensor, context] : nodes) {
            text += "node" + field(std::to_string(context)) + field(nameOf(*tensor)) +
                    field(weightOf(*tensor)) + field(caseText(*tensor)) + "\n";
        }
    }
    text += "run" + id;
    for (const Tensor* context : contexts) {
        text += field(std::to_string(pastTokensOf(m_base, graph, *context)));
    }
    return text + "\n";
}

std::string_view GraphText::opOf(const Tensor& tensor) {
    auto& name = m_opNames[tensor.op];
    if (name.empty()) {
        name = m_base.call<const char*>("ggml_op_name", tensor.op);
    }
    return name;
}

bool GraphText::doesWork(const Tensor& tensor) {
    const auto op = opOf(tensor);
    const bool isView =
        op == "NONE" || op == "VIEW" || op == "RESHAPE" || op == "PERMUTE" || op == "TRANSPOSE";
    return !isView && std::ranges::min(tensor.ne) > 0 &&
           (!m_skipsNodes || (tensor.flags & computeFlag) != 0);
}

std::string GraphText::weightOf(const Tensor& tensor) const {
    for (const Tensor* source : tensor.sources) {
        if (source == nullptr) {
            continue;
        }
        const Tensor& owner = source->viewOf != nullptr ? *source->viewOf : *source;
        const bool isAmongWeights =
            owner.buffer != nullptr &&
            m_base.call<int>("ggml_backend_buffer_get_usage", owner.buffer) == weightsUsage;
        // A weight that the scheduler copies to another device keeps only its name.
        if (isAmongWeights || std::string_view(owner.name).find(".weight") != std::string::npos) {
            return owner.name;
        }
    }
    return {};
}

std::string GraphText::operandText(const Tensor* tensor) const {
    if (tensor == nullptr) {
        return "none[]";
    }
    const auto row = m_base.call<size_t>("ggml_row_size", tensor->type, tensor->ne[0]);
    const std::array plain{m_base.call<size_t>("ggml_type_size", tensor->type), row,
                           row * tensor->ne[1], row * tensor->ne[1] * tensor->ne[2]};
    return m_base.call<const char*>("ggml_type_name", tensor->type) + listText(tensor->ne) +
           (std::ranges::equal(tensor->nb, plain) ? "" : "nb" + listText(tensor->nb));
}

std::string GraphText::caseText(const Tensor& tensor) {
    const std::string family(opOf(tensor));
    const std::string op = m_base.call<const char*>("ggml_op_desc", &tensor);
    std::string params;
    // The number of a unary or GLU op moves between versions, and its name says the same.
    for (size_t at = op == family ? 0 : 1; at < std::size(tensor.params); ++at) {
        if (tensor.params[at] != 0) {
            params += (params.empty() ? "" : ",") + std::to_string(at) + ":" +
                      std::to_string(tensor.params[at]);
        }
    }
    std::span<Tensor* const> given = tensor.sources;
    while (!given.empty() && given.back() == nullptr) {
        given = given.first(given.size() - 1);
    }
    std::string sources;
    for (const Tensor* source : given) {
        sources += (sources.empty() ? "" : ",") + operandText(source);
    }
    return op + "(type=" + m_base.call<const char*>("ggml_type_name", tensor.type) +
           ",ne=" + listText(tensor.ne) + ",op_params=[" + params + "]," +
           (op == family ? "" : "under=" + family + ",") + "sources=" + sources + ")";
}

} // namespace opscope::recorder
