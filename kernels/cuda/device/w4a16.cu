#include "kernels/cuda/device/w4a16.h"
#include "kernels/cuda/device/warpgroup.cuh"

namespace opscope::cuda {
namespace {

/// The power of two from which on the type's last place is worth 1.
constexpr uint32_t unitExponent(bool isHalf) { return isHalf ? 0x6400 : 0x4300; }

__device__ __forceinline__ void commitCopies() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits, with the whole block, until no more than `pending` commits are under way.
template <int pending>
__device__ __forceinline__ void awaitCopies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
    publishPanels();
    __syncthreads();
}

/// `factors` are those of the lane's two rows: the scale, and above it the biased zero point.
template <class Pair>
__device__ __forceinline__ uint4 decodeOperand(uint32_t codes, uint2 factors) {
    const auto pair = [&](int index, uint32_t factor) {
        uint32_t biased; // (codes & mask) | exponent, which the compiler would make two of.
        asm("lop3.b32 %0, %1, 0x000f000f, %2, 0xea;"
            : "=r"(biased)
            : "r"(codes >> 4 * index), "n"(unitExponent(std::is_same_v<Pair, __half2>) * 0x10001));
        const auto both = bitsAs<Pair>(factor);
        return bitsAs<uint32_t>(
            __hmul2(__hsub2(bitsAs<Pair>(biased), Pair{both.y, both.y}), Pair{both.x, both.x}));
    };
    return {pair(0, factors.x), pair(1, factors.y), pair(2, factors.x), pair(3, factors.y)};
}

template <class Pair, int width>
__device__ __forceinline__ void multiplyHalfStep(float (&sums)[width / 2], const std::byte* record,
                                                 int groupsPerStep, int half, uint32_t panels) {
    const int lane = threadIdx.x % kWarpLanes;
    const uint4 codes = reinterpret_cast<const uint4*>(record)[half * kWarpLanes + lane];
    const auto factorsOf = [&](int quarter) {
        const auto* rows = reinterpret_cast<const uint2*>(record + 4 * kRecordCodeWords);
        return rows[quarter * groupsPerStep / 4 * (kRecordRows / 2) + lane / 4];
    };
    const uint2 first = factorsOf(2 * half);
    const uint2 second = factorsOf(2 * half + 1);
    uint4 parts[] = {decodeOperand<Pair>(codes.x, first), decodeOperand<Pair>(codes.y, first),
                     decodeOperand<Pair>(codes.z, second), decodeOperand<Pair>(codes.w, second)};
#pragma unroll
    for (uint4& part : parts) {
        // Keeps the decoding in front of the products' fence.
        asm volatile("" : "+r"(part.x), "+r"(part.y), "+r"(part.z), "+r"(part.w));
    }
    multiplyPanel<Pair, width>(sums, parts, panels + half * width * 2 * kPanelDepth);
}

template <class Pair, int width, int warps, int groupsPerStep>
__global__ void __launch_bounds__(warps* kWarpLanes, 1)
    w4a16Product(const __grid_constant__ W4a16Args args, int copy) {
    extern __shared__ uint4 shared[];
    constexpr int stages = w4a16Stages(width);
    constexpr int panelBytes = width * kRecordDepth * 2;
    constexpr int columnPieces = kRecordDepth * 2 / 16;
    constexpr int threads = warps * kWarpLanes;
    constexpr int columnTurns = divideUp(width * columnPieces, threads);
    constexpr int memberStride = threads / columnPieces;
    constexpr int weightBytes = warps * recordBytes(groupsPerStep);
    if (!args.readsEarly) {
        awaitPrevious();
    }
    const Columns& columns = args.columns;
    const ColumnGroup group = columns.group(copy, args.blocksPerGroup.quotient(blockIdx.x));
    if (group.count == 0) {
        return;
    }
    const int firstRecord = args.blocksPerGroup.rest(blockIdx.x) * warps;
    const int firstStep = blockIdx.y * args.stepsPerBlock;
    const int steps = min(args.stepsPerBlock, args.records.ne[2].value() - firstStep);
    const uint32_t panels = (sharedAddress(shared) + 1023) & ~1023U;
    const uint32_t records = panels + stages * panelBytes;
    const std::byte* weights = args.records.row(copy, {firstRecord, firstStep, group.i2});

    // Each kind of copy takes the steps in order.
    const std::byte* nextWeights = weights + 16 * threadIdx.x;
    const auto copyWeights = [&](int stage) {
        const uint32_t to = records + stage * weightBytes + 16 * threadIdx.x;
        copyAsync(to, nextWeights);
        copyAsync(to + 16 * threads, nextWeights + 16 * threads);
        if (32 * threads + 16 * threadIdx.x < weightBytes) {
            copyAsync(to + 32 * threads, nextWeights + 32 * threads);
        }
        nextWeights += args.records.nb[2];
    };
    // Columns beyond the group's keep what was in shared memory. No other column's sums see it.
    const int piece = threadIdx.x % columnPieces;
    const int firstMember = threadIdx.x / columnPieces;
    const std::byte* nextInputs =
        columns.inputs.row(copy, {}) + firstStep * kRecordDepth * 2 + piece * 16;
    uint32_t inputOffsets[columnTurns] = {};
#pragma unroll
    for (int turn = 0; turn < columnTurns; ++turn) {
        if (const int member = firstMember + turn * memberStride; member < group.count) {
            inputOffsets[turn] =
                columns.input(copy, columns.column(group, member)) - columns.inputs.row(copy, {});
        }
    }
    const auto copyInputs = [&](int stage) {
        const uint32_t to = panels + stage * panelBytes + piece / 8 * (panelBytes / 2) +
                            panelOffset(firstMember, piece % 8);
#pragma unroll
        for (int turn = 0; turn < columnTurns; ++turn) {
            if (firstMember + turn * memberStride < group.count) {
                copyAsync(to + turn * memberStride * 2 * kPanelDepth,
                          nextInputs + inputOffsets[turn]);
            }
        }
        nextInputs += kRecordDepth * 2;
    };

#pragma unroll 1
    for (int step = 0; step < min(stages - 1, steps); ++step) {
        copyWeights(step);
    }
    takeTurn();
    for (int step = 0; step < stages - 1; ++step) {
        if (step < steps) {
            copyInputs(step);
        }
        commitCopies();
    }
    awaitCopies<stages - 2>();

    float sums[width / 2] = {};
    const std::byte* ownRecords = reinterpret_cast<const std::byte*>(shared) +
                                  (records - sharedAddress(shared)) +
                                  threadIdx.x / kWarpLanes * recordBytes(groupsPerStep);
    int stage = 0;
    int previous = stages - 1;
    // A way round the loop would make the compiler wait for each product.
    __builtin_assume(steps > 0);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        const auto multiply = [&](int half) {
            multiplyHalfStep<Pair, width>(sums, ownRecords + stage * weightBytes, groupsPerStep,
                                          half, panels + stage * panelBytes);
        };
        multiply(0);
        // After this barrier, all are done with the previous step, and the next one has arrived.
        awaitCopies<stages - 3>();
        if (step + stages - 1 < steps) {
            copyWeights(previous);
            copyInputs(previous);
        }
        commitCopies();
        multiply(1);
        previous = stage;
        stage = stage + 1 < stages ? stage + 1 : 0;
    }
    finishPanels(sums);

    const int lane = threadIdx.x % kWarpLanes;
    const int row = (firstRecord + threadIdx.x / kWarpLanes) * kRecordRows + lane / 4 * 2;
    std::byte* out = args.parts.row(copy, {0, int(blockIdx.y)}) + row * args.parts.nb[0];
    const bool isInside = row < args.parts.width();
#pragma unroll
    for (int i = 0; i < width / 4; ++i) {
        const int member = i / 2 * 8 + lane % 4 * 2 + i % 2;
        if (member < group.count && isInside) {
            const float2 pair{sums[i / 2 * 4 + i % 2], sums[i / 2 * 4 + i % 2 + 2]};
            std::byte* to = out + columns.column(group, member) * args.parts.nb[1];
            if (args.parts.type == Scalar::F32) {
                *reinterpret_cast<float2*>(to) = pair;
            } else {
                *reinterpret_cast<uint32_t*>(to) = std::is_same_v<Pair, __half2>
                                                       ? halfPair(pair.x, pair.y)
                                                       : bfloatPair(pair.x, pair.y);
            }
        }
    }
}

__global__ void packRecords(const W4a16PackArgs args, int copy) {
    const int thread = threadNumber();
    const int word = args.records.ne[0].rest(thread);
    const RowIndex record = args.records.indexOf(args.records.ne[0].quotient(thread));
    takeTurn();
    if (thread >= args.words) {
        return;
    }
    const int rows = args.codes.ne[1].value();
    uint32_t packed = 0;
    if (word < kRecordCodeWords) {
        for (int nibble = 0; nibble < 8; ++nibble) {
            const RecordPlace place = placeOfNibble(word, nibble);
            const int depth = record.i2 * kRecordDepth + place.depth;
            if (const int row = record.i1 * kRecordRows + place.row; row < rows) {
                const uint32_t byte = args.codes.at<uint8_t>(copy, depth / 2, {row, record.i3});
                packed |= (byte >> depth % 2 * 4 & 15) << 4 * nibble;
            }
        }
    } else if (const int row = record.i1 * kRecordRows + word % kRecordRows; row < rows) {
        const int inStep =
            (word - kRecordCodeWords) / kRecordRows * kRecordDepth / args.groupsPerStep;
        const int group = (record.i2 * kRecordDepth + inStep) / args.groupValues;
        const uint32_t zero =
            args.zeros.data != nullptr ? args.zeros.at<uint8_t>(copy, group, {row, record.i3}) : 8;
        packed = args.scales.at<uint16_t>(copy, group, {row, record.i3}) |
                 (unitExponent(args.scales.type == Scalar::F16) + zero) << 16;
    }
    reinterpret_cast<uint32_t*>(args.records.row(copy, record))[word] = packed;
}

/// Calls `body` with the one of `choices` that equals `value`, as a constant.
template <int... choices>
void withConstant(int value, auto body) {
    ((value == choices ? body(std::integral_constant<int, choices>{}) : void()), ...);
}

} // namespace

Kernel<W4a16Args> w4a16Kernel(Scalar type, int columns, int warps, int groupsPerStep) {
    Kernel<W4a16Args> found{};
    withConstant<8, 16, 32, 64, 128>(columns, [&]<int c>(std::integral_constant<int, c>) {
        withConstant<8, 16>(warps, [&]<int w>(std::integral_constant<int, w>) {
            withConstant<1, 2, 4>(groupsPerStep, [&]<int g>(std::integral_constant<int, g>) {
                found = type == Scalar::F16 ? kernelOf(w4a16Product<__half2, c, w, g>)
                                            : kernelOf(w4a16Product<__nv_bfloat162, c, w, g>);
            });
        });
    });
    return found;
}

Kernel<W4a16PackArgs> w4a16PackKernel() { return kernelOf(packRecords); }

} // namespace opscope::cuda
