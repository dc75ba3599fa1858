#pragma once

#include "kernels/reference/rows.h"

#include <functional>

namespace opscope::reference {

/// One op of a graph, with the memory of its sources and of its result.
class Node {
public:
    Node(const Graph& graph, const Tensor& result, std::span<const std::byte* const> data,
         std::byte* destination)
        : tensor(result), m_graph(graph), m_data(data), m_destination(destination) {}

    bool has(size_t slot) const {
        return slot < tensor.sources.size() && tensor.sources[slot] >= 0;
    }
    Rows source(size_t slot) const {
        return {m_graph.tensors[tensor.sources[slot]], m_data[tensor.sources[slot]]};
    }
    Rows result() const { return {tensor, m_destination}; }

    /// Empty where the op has no such parameter.
    std::span<const double> params(std::string_view name) const;
    double param(std::string_view name, double absent = 0) const;

    /// Rounds a row of the result to its type.
    void write(RowIndex index, std::span<const double> row) const;
    /// Has `compute` make every row of the result, on several threads.
    void makeRows(const std::function<void(RowIndex, Row&)>& compute) const;

    const Tensor& tensor;

private:
    const Graph& m_graph;
    std::span<const std::byte* const> m_data;
    std::byte* m_destination;
};

using Evaluate = void (*)(const Node&);

/// Null for an op of another kind.
Evaluate findElementOp(std::string_view op);

void getRows(const Node& node);
void copy(const Node& node);
void rmsNorm(const Node& node);
void softMax(const Node& node);
void rope(const Node& node);
void flashAttention(const Node& node);
/// MUL_MAT, MUL_MAT_ID and MUL_MAT_W4A16.
void multiply(const Node& node);

} // namespace opscope::reference
