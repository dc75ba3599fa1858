#include "kernels/cases/builder.h"

#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"
#include "kernels/quant/types.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

constexpr double kMaxBytes = 0x1p40;
constexpr std::string_view kTooLarge = "its tensors would take more than 1 TiB";

const TypeInfo& typeNamed(std::string_view name) {
    const auto* type = findType(name);
    if (type == nullptr) {
        throw InputError(fmt::format("unknown type '{}'", excerpt(name)));
    }
    return *type;
}

double denseBytesOf(const TypeInfo& type, const Shape& ne) {
    double bytes = static_cast<double>(type.blockBytes) / static_cast<double>(type.blockValues);
    for (const int64_t size : ne) {
        bytes *= static_cast<double>(size);
    }
    return bytes;
}

void checkShape(const TypeInfo& type, const Shape& ne) {
    if (ne[0] % type.blockValues != 0) {
        throw InputError(fmt::format("a row of {} must be a multiple of {} long, not {}", type.name,
                                     type.blockValues, ne[0]));
    }
    require(denseBytesOf(type, ne) <= kMaxBytes, kTooLarge);
}

Strides contiguousStrides(const TypeInfo& type, const Shape& ne) {
    const uint64_t row = type.rowBytes(ne[0]);
    return {type.blockBytes, row, row * ne[1], row * ne[1] * ne[2]};
}

Tensor contiguous(std::string_view op, std::string_view typeName, const Shape& ne) {
    const auto& type = typeNamed(typeName);
    checkShape(type, ne);
    return {.op = std::string(op),
            .type = std::string(type.name),
            .ne = ne,
            .nb = contiguousStrides(type, ne)};
}

uint64_t extentOf(const Tensor& tensor) {
    const auto& type = typeNamed(tensor.type);
    checkShape(type, tensor.ne);
    auto extent = static_cast<double>(type.blockBytes);
    for (size_t axis = 0; axis < 4; ++axis) {
        const int64_t steps = tensor.ne[axis] / (axis == 0 ? type.blockValues : 1) - 1;
        extent += static_cast<double>(steps) * static_cast<double>(tensor.nb[axis]);
    }
    require(extent <= kMaxBytes, kTooLarge);
    return static_cast<uint64_t>(extent);
}

} // namespace

Named::Named(std::string_view key, const Shape& list) : name(key), count(list.size()) {
    std::ranges::copy(list, values.begin());
}

Node GraphBuilder::input(std::string_view type, const Shape& ne, Fill fill) {
    auto tensor = contiguous("", type, ne);
    tensor.fill = fill;
    return add(std::move(tensor));
}

Node GraphBuilder::weight(std::string_view type, const Shape& ne, Fill fill) {
    const Node node = input(type, ne, fill);
    m_graph.tensors[node].isWeight = true;
    return node;
}

Node GraphBuilder::indices(const Shape& ne, int64_t limit, Fill::Kind kind, std::string_view type) {
    require(type == "i32" || type == "i64", "indices must be i32 or i64");
    require(kind != Fill::Kind::Distinct || ne[0] <= limit, "it picks more rows than there are");
    return input(type, ne, {kind, 0, static_cast<double>(limit)});
}

Node GraphBuilder::view(Node source, const Shape& ne, const Strides& nb, uint64_t offset) {
    auto tensor = alias(source, "VIEW");
    tensor.ne = ne;
    tensor.nb = {typeNamed(tensor.type).blockBytes, nb[1], nb[2], nb[3]};
    tensor.viewOffset += offset;
    return add(std::move(tensor), {{"offset", offset}});
}

Node GraphBuilder::window(Node source, const Shape& ne, uint64_t offset) {
    return view(source, ne, nb(source), offset);
}

Node GraphBuilder::permute(Node source, const Shape& axes) {
    if (axes == Shape{0, 1, 2, 3}) {
        return source;
    }
    auto tensor = alias(source, "PERMUTE");
    require(axes[0] == 0 || !typeNamed(tensor.type).isQuantised(),
            "a quantised tensor must keep axis 0 in place");
    for (size_t axis = 0; axis < 4; ++axis) {
        tensor.ne[axes[axis]] = at(source).ne[axis];
        tensor.nb[axes[axis]] = at(source).nb[axis];
    }
    return add(std::move(tensor), {{"axes", axes}});
}

Node GraphBuilder::transpose(Node source) {
    auto tensor = alias(source, "TRANSPOSE");
    require(!typeNamed(tensor.type).isQuantised(), "a quantised tensor cannot be transposed");
    std::swap(tensor.ne[0], tensor.ne[1]);
    std::swap(tensor.nb[0], tensor.nb[1]);
    return add(std::move(tensor));
}

Node GraphBuilder::reshape(Node source, const Shape& ne) {
    auto tensor = alias(source, "RESHAPE");
    tensor.ne = ne;
    tensor.nb = contiguous("", tensor.type, ne).nb;
    require(tensor.elements() == elements(source), "a reshaped tensor must keep its size");
    return add(std::move(tensor));
}

Node GraphBuilder::op(std::string_view name, std::string_view type, const Shape& ne,
                      Sources sources, Params params) {
    auto tensor = contiguous(name, type, ne);
    tensor.sources = sources;
    return add(std::move(tensor), params);
}

Node GraphBuilder::map(std::string_view name, Sources sources, Params params, bool isInPlace) {
    const Node first = *sources.begin();
    return isInPlace ? into(first, name, sources, params)
                     : op(name, type(first), ne(first), sources, params);
}

Node GraphBuilder::into(Node target, std::string_view name, Sources sources, Params params) {
    auto tensor = alias(target, name);
    tensor.sources = sources;
    return add(std::move(tensor), params);
}

void GraphBuilder::addParam(Node node, const Named& param) {
    m_graph.tensors[node].params.push_back(
        {std::string(param.name), {param.values.begin(), param.values.begin() + param.count}});
}

void GraphBuilder::storeChannelsFirst(Node node) {
    auto& tensor = m_graph.tensors[node];
    const uint64_t element = tensor.nb[0];
    const uint64_t pixel = element * tensor.ne[2];
    tensor.nb = {pixel, pixel * tensor.ne[0], element, tensor.nb[3]};
}

double GraphBuilder::denseBytes(Node node) const {
    return denseBytesOf(typeNamed(type(node)), ne(node));
}

void GraphBuilder::addFlop(std::initializer_list<int64_t> factors) {
    double flop = 1;
    for (const int64_t factor : factors) {
        flop *= static_cast<double>(factor);
    }
    m_graph.flop = m_graph.flop.value_or(0) + flop;
}

void GraphBuilder::touches(Node node, double bytes) { m_touched.emplace_back(node, bytes); }

Graph GraphBuilder::finish() {
    const auto touchWhole = [&](Node node) {
        if (std::ranges::count(m_touched, node, &std::pair<Node, double>::first) == 0) {
            touches(node, denseBytes(node));
        }
    };
    // Intermediate results count for nothing: a backend may fuse them away.
    const auto isInputOrItsView = [&](Node node) {
        while (at(node).isView()) {
            node = at(node).sources[0];
        }
        return at(node).isInput();
    };
    double allocated = 0;
    for (const auto& tensor : m_graph.tensors) {
        allocated += tensor.viewOf == kAbsent ? static_cast<double>(tensor.bytes) : 0;
        for (const Node source : tensor.sources) {
            if (source != kAbsent && !tensor.isView() && isInputOrItsView(source)) {
                touchWhole(source);
            }
        }
    }
    require(allocated <= kMaxBytes, kTooLarge);
    const Node output = static_cast<Node>(m_graph.tensors.size()) - 1;
    touchWhole(output);
    for (const auto& [node, bytes] : m_touched) {
        m_graph.bytes += node == output || isInputOrItsView(node) ? bytes : 0;
    }
    return std::move(m_graph);
}

Tensor GraphBuilder::alias(Node source, std::string_view name) const {
    const auto& from = at(source);
    return {.op = std::string(name),
            .type = from.type,
            .ne = from.ne,
            .nb = from.nb,
            .sources = {source},
            .viewOf = from.viewOf == kAbsent ? source : from.viewOf,
            .viewOffset = from.viewOffset};
}

Node GraphBuilder::add(Tensor tensor, Params params) {
    const int64_t thinnest = std::ranges::min(tensor.ne);
    if (thinnest < 0 || (thinnest == 0 && (!m_allowsEmpty || tensor.isInput()))) {
        throw InputError(fmt::format("it would make an empty tensor, {}", spellList(tensor.ne)));
    }
    tensor.bytes = thinnest == 0 ? 0 : extentOf(tensor);
    if (tensor.viewOf != kAbsent) {
        const uint64_t room = at(tensor.viewOf).bytes;
        require(tensor.bytes <= room && tensor.viewOffset <= room - tensor.bytes,
                "a view would reach past the end of its tensor");
    }
    m_graph.tensors.reserve(4);
    m_graph.tensors.push_back(std::move(tensor));
    const Node node = static_cast<Node>(m_graph.tensors.size()) - 1;
    for (const auto& param : params) {
        addParam(node, param);
    }
    return node;
}

void require(bool holds, std::string_view rule) {
    if (!holds) {
        throw InputError(std::string(rule));
    }
}

int64_t product(std::initializer_list<int64_t> factors) {
    int64_t result = 1;
    for (const int64_t factor : factors) {
        require(!__builtin_mul_overflow(result, factor, &result) && result <= int64_t{1} << 48,
                kTooLarge);
    }
    return result;
}

Shape times(const Shape& sizes, const Shape& factors) {
    Shape result{};
    for (size_t axis = 0; axis < 4; ++axis) {
        result[axis] = product({sizes[axis], factors[axis]});
    }
    return result;
}

int64_t paddedToBlocks(std::string_view type, int64_t size) {
    const int64_t block = typeNamed(type).blockValues;
    return (size + block - 1) / block * block;
}

} // namespace opscope
