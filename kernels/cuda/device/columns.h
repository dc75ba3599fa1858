#pragma once

// Every product comes down to groups: one matrix of weights, and some columns that it multiplies.
// A column is known by the number of its row in the result.

#include "kernels/cuda/device/view.h"

namespace opscope::cuda {

struct ColumnGroup {
    int i2, i3; ///< The matrix.
    int first;  ///< In the order of Columns.
    int count;  ///< 0 for a group that the routing did not need.
};

struct Columns {
    View inputs, out;
    int width = 1; ///< The most columns in a group.

    // For MUL_MAT: the groups to a batch, and how many batches share a matrix.
    Divisor groupsPerBatch, repeats2, repeats3;
    /// For MUL_MAT_ID. Without routing, each column is a group of its own.
    View experts;
    ColumnGroup* routedGroups = nullptr;
    int* routedOrder = nullptr;

    OPSCOPE_INLINE int expertOf(int copy, int column) const {
        const RowIndex index = out.indexOf(column);
        return experts.at<int32_t>(copy, index.i1, {index.i2});
    }
    OPSCOPE_INLINE ColumnGroup group(int copy, int number) const {
        if (routedGroups != nullptr) {
            return routedGroups[number];
        }
        if (experts.data != nullptr) {
            return {expertOf(copy, number), 0, number, 1};
        }
        const int batch = groupsPerBatch.quotient(number);
        const int first = groupsPerBatch.rest(number) * width;
        const int left = out.ne[1].value() - first;
        return {repeats2.quotient(out.ne[2].rest(batch)),
                repeats3.quotient(out.ne[2].quotient(batch)), batch * out.ne[1].value() + first,
                left < width ? left : width};
    }
    OPSCOPE_INLINE int column(const ColumnGroup& of, int member) const {
        return routedOrder != nullptr ? routedOrder[of.first + member] : of.first + member;
    }
    OPSCOPE_INLINE const std::byte* input(int copy, int column) const {
        return inputs.row(copy, inputs.wrapped(out.indexOf(column)));
    }
};

/// One block sorts the columns by expert, with two words of shared memory for each expert.
struct RoutingArgs {
    Columns columns;
    int count, experts, groups;
};
Kernel<RoutingArgs> routingKernel();

/// Adds up the products of `slices` parts of the depth, which lie one after the other as f32.
struct SliceSumArgs {
    OctetGrid grid;
    View out, parts;
    int slices;
};
Kernel<SliceSumArgs> sliceSumKernel();

} // namespace opscope::cuda
