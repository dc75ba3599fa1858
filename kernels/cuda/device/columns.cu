#include "kernels/cuda/device/access.cuh"
#include "kernels/cuda/device/columns.h"

namespace opscope::cuda {
namespace {

/// Run by one warp: turns each expert's count into its first place, and finds its first group.
__device__ int placeExperts(const RoutingArgs& args, int* counts, int* firstGroups) {
    int columns = 0;
    int groups = 0;
    for (int expert = threadIdx.x; expert - int(threadIdx.x) < args.experts; expert += kWarpLanes) {
        const int count = expert < args.experts ? counts[expert] : 0;
        const int needed = (count + args.columns.width - 1) / args.columns.width;
        int2 ends{count, needed};
        for (int distance = 1; distance < kWarpLanes; distance *= 2) {
            const int2 below{__shfl_up_sync(~0U, ends.x, distance),
                             __shfl_up_sync(~0U, ends.y, distance)};
            ends = threadIdx.x >= distance ? int2{ends.x + below.x, ends.y + below.y} : ends;
        }
        if (expert < args.experts) {
            counts[expert] = columns + ends.x - count;
            firstGroups[expert] = groups + ends.y - needed;
        }
        columns += __shfl_sync(~0U, ends.x, kWarpLanes - 1);
        groups += __shfl_sync(~0U, ends.y, kWarpLanes - 1);
    }
    return groups;
}

__global__ void __launch_bounds__(1024) routeColumns(const RoutingArgs args, int copy) {
    extern __shared__ int places[];
    __shared__ int usedGroups;
    int* firstGroups = places + args.experts;
    const Columns& columns = args.columns;
    const auto share = [](int count, auto body) {
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            body(i);
        }
        __syncthreads();
    };
    share(args.experts, [&](int expert) { places[expert] = 0; });
    takeTurn();
    share(args.count, [&](int column) { atomicAdd(&places[columns.expertOf(copy, column)], 1); });
    if (threadIdx.x < kWarpLanes) {
        const int used = placeExperts(args, places, firstGroups);
        if (threadIdx.x == 0) {
            usedGroups = used;
        }
    }
    __syncthreads();
    share(args.experts, [&](int expert) {
        const int end = expert + 1 < args.experts ? places[expert + 1] : args.count;
        ColumnGroup* group = columns.routedGroups + firstGroups[expert];
        for (int first = places[expert]; first < end; first += columns.width) {
            *group++ = {expert, 0, first, min(columns.width, end - first)};
        }
    });
    share(args.groups - usedGroups,
          [&](int spare) { columns.routedGroups[usedGroups + spare] = {}; });
    share(args.count, [&](int column) {
        columns.routedOrder[atomicAdd(&places[columns.expertOf(copy, column)], 1)] = column;
    });
}

__global__ void sumSlices(const SliceSumArgs args, int copy) {
    const int thread = threadNumber();
    const int number = args.grid.perRow.rest(thread);
    const int column = args.grid.perRow.quotient(thread);
    const std::byte* part = args.parts.row(0, {column});
    // The next product can fetch its weights meanwhile.
    admitNext();
    awaitPrevious();
    if (thread >= args.grid.count) {
        return;
    }
    Octet sum{};
    // The time is that of the loads, so they are all under way at once.
    constexpr int batch = 8;
#pragma unroll 1
    for (int first = 0; first < args.slices; first += batch) {
        Octet added[batch];
#pragma unroll
        for (int slice = 0; slice < batch; ++slice) {
            const int place = first + slice;
            added[slice] =
                place < args.slices ? loadFloats(part + place * args.parts.nb[2], number) : Octet{};
        }
#pragma unroll
        for (int i = 0; i < 8 * batch; ++i) {
            sum.values[i % 8] += added[i / 8].values[i % 8];
        }
    }
    storeOctet(args.out, args.out.row(copy, {column}), number, sum);
}

} // namespace

Kernel<RoutingArgs> routingKernel() { return kernelOf(routeColumns); }
Kernel<SliceSumArgs> sliceSumKernel() { return kernelOf(sumSlices); }

} // namespace opscope::cuda
