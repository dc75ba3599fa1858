#include "kernels/reference/node.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace opscope::reference {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double relu(double x) { return std::max(x, 0.0); }
double silu(double x) { return x * sigmoid(x); }
double geluErf(double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }
double geluQuick(double x) { return x * sigmoid(1.702 * x); }
double gelu(double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

void mapValues(const Node& node, auto function) {
    const Rows source = node.source(0);
    node.makeRows([&](RowIndex index, Row& row) {
        source.read(index, row);
        std::ranges::transform(row, row.begin(), function);
    });
}

template <double (*function)(double)>
void unary(const Node& node) {
    mapValues(node, function);
}

void scale(const Node& node) {
    mapValues(node, [factor = node.param("s"), bias = node.param("b")](double x) {
        return factor * x + bias;
    });
}

template <class Operation>
void binary(const Node& node) {
    const Rows left = node.source(0);
    const Rows right = node.source(1);
    node.makeRows([&](RowIndex index, Row& row) {
        left.read(index, row);
        const Row repeated = right.read(index);
        for (size_t start = 0; start < row.size(); start += repeated.size()) {
            for (size_t i = 0; i < repeated.size(); ++i) {
                row[start + i] = Operation{}(row[start + i], repeated[i]);
            }
        }
    });
}

/// The two operands are two tensors, or the halves of each row of one.
void gate(const Node& node, auto combine) {
    const bool isSplit = node.has(1);
    const Rows first = node.source(0);
    const Rows second = node.source(isSplit ? 1 : 0);
    const int64_t size = node.tensor.ne[0];
    const bool isSwapped = !isSplit && node.param("swapped") != 0;
    const int64_t firstStart = isSwapped ? size : 0;
    const int64_t secondStart = isSplit || isSwapped ? 0 : size;
    node.makeRows([&](RowIndex index, Row& row) {
        first.read(index, row);
        const Row other = second.read(index);
        for (int64_t i = 0; i < size; ++i) {
            row[i] = combine(row[firstStart + i], other[secondStart + i]);
        }
    });
}

template <double (*activation)(double)>
void gated(const Node& node) {
    gate(node, [](double x, double y) { return activation(x) * y; });
}

void swigluOai(const Node& node) {
    gate(node, [alpha = node.param("alpha"), limit = node.param("limit")](double x, double y) {
        const double capped = std::min(x, limit);
        return capped * sigmoid(alpha * capped) * (std::max(-limit, std::min(y, limit)) + 1);
    });
}

constexpr std::pair<std::string_view, Evaluate> kOps[] = {
    {"ADD", binary<std::plus<>>},
    {"SUB", binary<std::minus<>>},
    {"MUL", binary<std::multiplies<>>},
    {"DIV", binary<std::divides<>>},
    {"SCALE", scale},
    {"RELU", unary<relu>},
    {"SIGMOID", unary<sigmoid>},
    {"SILU", unary<silu>},
    {"GELU", unary<gelu>},
    {"GELU_ERF", unary<geluErf>},
    {"GELU_QUICK", unary<geluQuick>},
    {"REGLU", gated<relu>},
    {"SWIGLU", gated<silu>},
    {"GEGLU", gated<gelu>},
    {"GEGLU_ERF", gated<geluErf>},
    {"GEGLU_QUICK", gated<geluQuick>},
    {"SWIGLU_OAI", swigluOai},
};

} // namespace

Evaluate findElementOp(std::string_view op) {
    for (const auto& [name, evaluate] : kOps) {
        if (name == op) {
            return evaluate;
        }
    }
    return nullptr;
}

} // namespace opscope::reference
