#include "kernels/cuda/device/access.cuh"
#include "kernels/cuda/device/block_readers.h"
#include "kernels/cuda/device/decoding.h"

namespace opscope::cuda {

/// In place of a block format: the view says which type it has.
struct Plain {};

namespace {

template <class F>
__device__ __forceinline__ Octet readOctet(const View& view, const std::byte* row, int number) {
    if constexpr (std::is_same_v<F, Plain>) {
        return loadOctet(view, row, number);
    } else {
        return decodeOctet<F>(row, number);
    }
}

template <class F>
__global__ void copyRows(const CopyArgs args, int copy) {
    const int thread = threadNumber();
    const int number = args.grid.perRow.rest(thread);
    const int row = args.grid.perRow.quotient(thread);
    takeTurn();
    if (thread >= args.grid.count) {
        return;
    }
    const RowIndex to = args.to.indexOf(row);
    const RowIndex from =
        args.picks.data == nullptr
            ? args.from.indexOf(row)
            : RowIndex{args.picks.at<int32_t>(copy, to.i1, {to.i2, to.i3}), to.i2, to.i3};
    storeOctet(args.to, args.to.row(copy, to), number,
               readOctet<F>(args.from, args.from.row(copy, from), number));
}

template <class F>
__global__ void portableProduct(const PortableArgs args, int copy) {
    takeTurn();
    const Columns& columns = args.columns;
    const ColumnGroup group = columns.group(copy, args.blocksPerGroup.quotient(blockIdx.x));
    const int row = args.blocksPerGroup.rest(blockIdx.x) * kPortableRows + threadIdx.x / kWarpLanes;
    if (group.count == 0 || row >= columns.out.width()) {
        return;
    }
    // Eight lanes to a column, which all four eighths of the warp multiply by the same weights.
    const int lanes = group.count == 1 ? kWarpLanes : kWarpLanes / kPortableColumns;
    const int member = threadIdx.x % kWarpLanes / lanes;
    const int column = columns.column(group, min(member, group.count - 1));
    const std::byte* weights = args.weights.row(copy, {row, group.i2, group.i3});
    const std::byte* inputs = columns.input(copy, column);
    float sum = 0;
#pragma unroll 1
    for (int number = threadIdx.x % lanes; 8 * number < args.weights.width(); number += lanes) {
        const Octet w = readOctet<F>(args.weights, weights, number);
        const Octet x = loadOctet(columns.inputs, inputs, number);
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            sum += w.values[i] * x.values[i];
        }
    }
    sum = group.count == 1 ? acrossLanes(sum, Sum{})
                           : acrossLanes<kWarpLanes / kPortableColumns>(sum, Sum{});
    if (threadIdx.x % lanes == 0 && member < group.count) {
        reinterpret_cast<float*>(columns.out.row(copy, {column}))[row] = sum;
    }
}

} // namespace

DecodingKernels decodingKernels(std::string_view type) {
    const auto kernelsOf = []<class F>(F) {
        return DecodingKernels{kernelOf(copyRows<F>), kernelOf(portableProduct<F>)};
    };
    return forFormat(type, kernelsOf(Plain{}), kernelsOf);
}

} // namespace opscope::cuda
