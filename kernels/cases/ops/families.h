#pragma once

// The catalogue: each family of ops is described in the file of its name.

#include "kernels/cases/args.h"
#include "kernels/cases/builder.h"

#include <cmath>

namespace opscope {

std::span<const OpSpec> attentionOps();
std::span<const OpSpec> convolutionOps();
std::span<const OpSpec> elementOps();
std::span<const OpSpec> expertOps();
std::span<const OpSpec> fusedOps();
std::span<const OpSpec> imageOps();
std::span<const OpSpec> matrixOps();
std::span<const OpSpec> movementOps();
std::span<const OpSpec> recurrentOps();
std::span<const OpSpec> rowOps();
std::span<const OpSpec> trainingOps();
std::span<const OpSpec> w4a16Ops();

/// Products round their activations to the weights' precision, often 8 bits.
inline constexpr double kProductNmse = 5e-4;

constexpr Fill between(double low, double high) { return {Fill::Kind::Uniform, low, high}; }
constexpr Fill within(double limit) { return between(-limit, limit); }

/// Every row holds its own shuffle of distinct numbers, so that sorting it has one answer.
constexpr Fill shuffled(int64_t length) {
    return {Fill::Kind::Distinct, 0, static_cast<double>(length)};
}
inline constexpr Fill kMask{Fill::Kind::Mask};

/// An input of shape `ne`; if `isView`, the corner of one that is `factors` times as large.
inline Node inputOrCorner(GraphBuilder& graph, std::string_view type, const Shape& ne, bool isView,
                          const Shape& factors, Fill fill = {}) {
    return isView ? graph.window(graph.input(type, times(ne, factors), fill), ne)
                  : graph.input(type, ne, fill);
}

// Pieces that fused chains share with single ops.

Node mulMat(GraphBuilder& graph, Node a, Node b);
Node mulMatId(GraphBuilder& graph, Node experts, Node b, Node ids);
/// `used` different experts for each token, as the start of a ranking of all of them.
Node expertIds(GraphBuilder& graph, int64_t experts, int64_t used, int64_t tokens);

/// Each token picks at random, so only this share of the experts is expected to be read.
inline double shareOfExpertsRead(int64_t experts, int64_t used, int64_t tokens) {
    const double missedByOne = 1 - static_cast<double>(used) / static_cast<double>(experts);
    return 1 - std::pow(missedByOne, static_cast<double>(tokens));
}

Node getRows(GraphBuilder& graph, Node table, Node rows);
Node setRows(GraphBuilder& graph, Node target, Node rows, Node indices);
Node softMax(GraphBuilder& graph, Node x);
Node sumRows(GraphBuilder& graph, Node x);
/// The convolution of an SSM_CONV case.
Node ssmConv(const Args& args, GraphBuilder& graph);

struct Rotation {
    int64_t dims = 0;
    int64_t mode = 0;
    int64_t positions = 512;
    double freqScale = 1;
    double extFactor = 0;
    double attnFactor = 1;
    bool hasFactors = false;
    bool isInPlace = false;
};
/// ROPE or ROPE_BACK of `x`, with inputs for its positions and frequency factors.
Node rope(GraphBuilder& graph, std::string_view op, Node x, const Rotation& rotation);

} // namespace opscope
