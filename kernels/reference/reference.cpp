#include "kernels/reference/reference.h"

#include "kernels/reference/product.h"

#include <algorithm>
#include <cmath>

namespace opscope {
namespace {

using namespace reference;

/// A few seconds of float64. Only a product that ends its graph can be checked in less.
constexpr double kMostMultiplications = 0x1p33;

Evaluate findOp(const Tensor& tensor) {
    constexpr std::pair<std::string_view, Evaluate> ops[] = {{"MUL_MAT", multiply},
                                                             {"MUL_MAT_ID", multiply},
                                                             {"MUL_MAT_W4A16", multiply},
                                                             {"GET_ROWS", getRows},
                                                             {"CPY", copy},
                                                             {"CONT", copy},
                                                             {"DUP", copy},
                                                             {"RMS_NORM", rmsNorm},
                                                             {"SOFT_MAX", softMax},
                                                             {"ROPE", rope},
                                                             {"FLASH_ATTN_EXT", flashAttention}};
    // Which block stands for some values is a quantiser's choice, so no answer is the right one.
    if (typeOf(tensor).isQuantised()) {
        return nullptr;
    }
    for (const auto& [name, evaluate] : ops) {
        if (name == tensor.op) {
            return evaluate;
        }
    }
    return findElementOp(tensor.op);
}

double multiplicationsOf(const Graph& graph, const Tensor& tensor) {
    const auto source = [&](int slot) -> const Tensor& {
        return graph.tensors[tensor.sources[slot]];
    };
    const auto outputs = static_cast<double>(tensor.elements());
    if (findOp(tensor) == flashAttention) {
        return (outputs + static_cast<double>(source(0).elements())) *
               static_cast<double>(source(1).ne[1]);
    }
    const bool isInnerProduct = findOp(tensor) == multiply && &tensor != &graph.output();
    return isInnerProduct ? outputs * static_cast<double>(source(0).ne[0]) : 0;
}

bool hasReference(const Graph& graph) {
    double multiplications = 0;
    for (const Tensor& tensor : graph.tensors) {
        if (!tensor.isInput() && !tensor.isView() && findOp(tensor) == nullptr) {
            return false;
        }
        multiplications += multiplicationsOf(graph, tensor);
    }
    return multiplications <= kMostMultiplications;
}

/// Whether the reference needs its own copy of an input: to write to, or to keep as the answer.
bool needsCopy(const Graph& graph, int32_t input) {
    return std::ranges::any_of(graph.tensors, [&](const Tensor& tensor) {
        return tensor.viewOf == input && (!tensor.isView() || &tensor == &graph.output());
    });
}

/// Each op is worked out in float64 and rounded once, to the type of its result.
class WholeOutput : public Reference {
public:
    WholeOutput(Tensor layout, std::vector<std::byte> memory)
        : m_layout(std::move(layout)), m_memory(std::move(memory)) {}

    double nmse(const std::byte* output) const override {
        return nmseBetween(m_layout, m_memory.data() + m_layout.viewOffset, output);
    }

private:
    Tensor m_layout;
    std::vector<std::byte> m_memory;
};

} // namespace

std::unique_ptr<Reference> Reference::compute(const Graph& graph,
                                              std::span<const std::byte* const> inputs) {
    if (!hasReference(graph)) {
        return nullptr;
    }
    const auto count = static_cast<int32_t>(graph.tensors.size());
    std::vector<std::vector<std::byte>> owned(count);
    std::vector<const std::byte*> data(count);
    int32_t owner = 0;
    for (int32_t index = 0; index < count; ++index) {
        const Tensor& tensor = graph.tensors[index];
        const bool isLast = index == count - 1;
        owner = tensor.viewOf < 0 ? index : tensor.viewOf;
        if (tensor.isInput()) {
            data[index] = inputs[index];
            if (isLast || needsCopy(graph, index)) {
                owned[index].assign(inputs[index], inputs[index] + tensor.bytes);
                data[index] = owned[index].data();
            }
        } else if (tensor.isView()) {
            data[index] = data[owner] + tensor.viewOffset;
        } else if (isLast && findOp(tensor) == multiply) {
            return sketchProduct(Node(graph, tensor, data, nullptr));
        } else {
            owned[owner].resize(graph.tensors[owner].bytes);
            std::byte* destination = owned[owner].data() + tensor.viewOffset;
            data[index] = destination;
            findOp(tensor)(Node(graph, tensor, data, destination));
        }
    }
    return std::make_unique<WholeOutput>(graph.output(), std::move(owned[owner]));
}

double nmseBetween(const Tensor& layout, const std::byte* expected, const std::byte* actual) {
    const Rows expectedRows(layout, expected);
    const Rows actualRows(layout, actual);
    ErrorSum error;
    Row expectedRow;
    Row actualRow;
    for (int64_t number = 0; number < expectedRows.count(); ++number) {
        const RowIndex index = expectedRows.indexOf(number);
        expectedRows.read(index, expectedRow);
        actualRows.read(index, actualRow);
        if (layout.hasUnorderedRows) {
            // NaN goes last, or there would be no order to sort by.
            constexpr auto precedes = [](double a, double b) {
                return a < b || (std::isnan(b) && !std::isnan(a));
            };
            std::ranges::sort(expectedRow, precedes);
            std::ranges::sort(actualRow, precedes);
        }
        error.add(expectedRow, actualRow);
    }
    return error.nmse();
}

} // namespace opscope
