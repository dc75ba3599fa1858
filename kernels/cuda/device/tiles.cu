#include "kernels/cuda/device/access.cuh"
#include "kernels/cuda/device/tiles.h"

namespace opscope::cuda {
namespace {

__global__ void packTiles(const PackArgs args, int copy) {
    const int thread = threadNumber();
    const int inTile = args.packed.ne[0].rest(thread);
    const RowIndex tile = args.packed.indexOf(args.packed.ne[0].quotient(thread));
    takeTurn();
    if (thread >= args.words) {
        return;
    }
    const int runWords = args.packed.width() / kWarpLanes;
    const int lane = inTile / runWords;
    const int word = inTile % runWords;
    const RunPlace place = placeOfLane(args.order, lane);
    const int row = tile.i2 * kBandRows + place.row;
    const int first = (tile.i1 * kStepRuns + place.run) * args.runBytes + 4 * word;
    const std::byte* from = args.weights.row(
        copy, {row, args.weights.ne[2].rest(tile.i3), args.weights.ne[2].quotient(tile.i3)});
    uint32_t bytes = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if (row < args.weights.ne[1].value() && first + i < args.rowBytes) {
            bytes |= static_cast<uint32_t>(from[first + i]) << 8 * i;
        }
    }
    *reinterpret_cast<uint32_t*>(args.packed.row(copy, tile) + packedOffset(runWords, lane, word)) =
        bytes;
}

} // namespace

Kernel<PackArgs> packKernel() { return kernelOf(packTiles); }

} // namespace opscope::cuda
