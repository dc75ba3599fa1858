#pragma once

#include "kernels/cases/graph.h"

#include <string_view>

namespace opscope {

/// A tensor's place in its graph.
using Node = int32_t;
inline constexpr Node kAbsent = -1;

/// A parameter as an op's description writes it: `{"eps", 1e-6}`, `{"axes", Shape{...}}`.
struct Named {
    template <typename Number>
    Named(std::string_view key, Number value) : name(key), values{static_cast<double>(value)} {}
    Named(std::string_view key, const Shape& list);

    std::string_view name;
    std::array<double, 4> values{};
    size_t count = 1;
};

using Sources = const std::vector<Node>&;
using Params = std::initializer_list<Named>;

/// Adds tensors as ggml's functions would. Throws InputError for any that could not exist.
class GraphBuilder {
public:
    Node input(std::string_view type, const Shape& ne, Fill fill = {});
    /// An input that a model would load once.
    Node weight(std::string_view type, const Shape& ne, Fill fill = {});
    /// Whole numbers below `limit`.
    Node indices(const Shape& ne, int64_t limit, Fill::Kind kind = Fill::Kind::Uniform,
                 std::string_view type = "i32");

    /// `nb[0]` is ignored: it is always the size of the type.
    Node view(Node source, const Shape& ne, const Strides& nb, uint64_t offset = 0);
    /// A view that keeps its source's strides.
    Node window(Node source, const Shape& ne, uint64_t offset = 0);
    /// For the few cases that test an op on nothing. Any other empty tensor is a mistake.
    void allowEmpty() { m_allowsEmpty = true; }
    /// Axis i becomes axis `axes[i]`. Returns `source` where that changes nothing.
    Node permute(Node source, const Shape& axes);
    Node transpose(Node source);
    Node reshape(Node source, const Shape& ne);

    /// An op with a new, contiguous result.
    Node op(std::string_view name, std::string_view type, const Shape& ne, Sources sources,
            Params params = {});
    /// An op whose result has the type and shape of its first source, and its memory if in place.
    Node map(std::string_view name, Sources sources, Params params = {}, bool isInPlace = false);
    /// An op that writes into `target`.
    Node into(Node target, std::string_view name, Sources sources, Params params = {});
    void addParam(Node node, const Named& param);

    /// Lays out an op's result with axis 2 innermost, as ggml does for images stored that way.
    void storeChannelsFirst(Node node);

    std::string type(Node node) const { return at(node).type; }
    Shape ne(Node node) const { return at(node).ne; }
    Strides nb(Node node) const { return at(node).nb; }
    int64_t elements(Node node) const { return at(node).elements(); }
    /// The size of the tensor's elements, without the gaps between them.
    double denseBytes(Node node) const;

    /// Adds the product of `factors` to the FLOP count.
    void addFlop(std::initializer_list<int64_t> factors);
    /// Says that only `bytes` of an input are read, or of the output written, not all of it.
    void touches(Node node, double bytes);
    void tolerate(double maxNmse) { m_graph.maxNmse = maxNmse; }
    /// For the rows of the last tensor.
    void tolerateAnyOrder() { m_graph.tensors.back().hasUnorderedRows = true; }

    Graph finish();

private:
    const Tensor& at(Node node) const { return m_graph.tensors[node]; }
    Tensor alias(Node source, std::string_view name) const;
    Node add(Tensor tensor, Params params = {});

    Graph m_graph;
    bool m_allowsEmpty = false;
    std::vector<std::pair<Node, double>> m_touched;
};

/// Throws InputError with `rule` unless it holds.
void require(bool holds, std::string_view rule);

/// Throws InputError where the product overflows.
int64_t product(std::initializer_list<int64_t> factors);
/// Size by size.
Shape times(const Shape& sizes, const Shape& factors);

/// `size`, rounded up to whole blocks of the type.
int64_t paddedToBlocks(std::string_view type, int64_t size);

} // namespace opscope
