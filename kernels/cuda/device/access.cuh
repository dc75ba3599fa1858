#pragma once

// What all kernels share: ordering, and octets of any plain type.

#include "kernels/cuda/device/view.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace opscope::cuda {

template <class Args>
Kernel<Args> kernelOf(void (*function)(Args, int)) {
    return {reinterpret_cast<const void*>(function)};
}

// From Hopper on, a kernel may start before the one in front of it has ended. Until it has called
// awaitPrevious(), it writes no global memory and reads only what no kernel writes.

__device__ __forceinline__ void awaitPrevious() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ void admitNext() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// For a kernel that has nothing to do early.
__device__ __forceinline__ void takeTurn() {
    awaitPrevious();
    admitNext();
}

/// Starts to copy 16 bytes to shared memory.
__device__ __forceinline__ void copyAsync(uint32_t to, const std::byte* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

__device__ __forceinline__ void awaitOwnCopies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

__device__ __forceinline__ uint32_t sharedAddress(const void* pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

__device__ __forceinline__ int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class To, class From>
__device__ __forceinline__ To bitsAs(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
}

__device__ __forceinline__ uint32_t halfPair(float low, float high) {
    return bitsAs<uint32_t>(__floats2half2_rn(low, high));
}

__device__ __forceinline__ uint32_t bfloatPair(float low, float high) {
    return bitsAs<uint32_t>(__floats2bfloat162_rn(low, high));
}

__device__ __forceinline__ uint4 halvesOf(const Octet& octet) {
    const auto& v = octet.values;
    return {halfPair(v[0], v[1]), halfPair(v[2], v[3]), halfPair(v[4], v[5]), halfPair(v[6], v[7])};
}

__device__ __forceinline__ float loadValue(Scalar type, const std::byte* from) {
    switch (type) {
    case Scalar::F32:
        return *reinterpret_cast<const float*>(from);
    case Scalar::F16:
        return *reinterpret_cast<const __half*>(from);
    case Scalar::Bf16:
        return *reinterpret_cast<const __nv_bfloat16*>(from);
    case Scalar::I8:
        return *reinterpret_cast<const int8_t*>(from);
    case Scalar::I16:
        return *reinterpret_cast<const int16_t*>(from);
    default:
        return *reinterpret_cast<const int32_t*>(from);
    }
}

__device__ __forceinline__ void storeValue(Scalar type, std::byte* to, float value) {
    if (type == Scalar::F32) {
        *reinterpret_cast<float*>(to) = value;
    } else if (type == Scalar::F16) {
        *reinterpret_cast<__half*>(to) = value;
    } else if (type == Scalar::Bf16) {
        *reinterpret_cast<__nv_bfloat16*>(to) = value;
    } else if (type == Scalar::I8) {
        *reinterpret_cast<int8_t*>(to) = value;
    } else if (type == Scalar::I16) {
        *reinterpret_cast<int16_t*>(to) = value;
    } else {
        *reinterpret_cast<int32_t*>(to) = value;
    }
}

// The slow ways are calls, so that each kernel holds them once.

static __device__ __noinline__ Octet gatherOctet(Scalar type, const std::byte* row, int64_t stride,
                                                 int first, int width, bool repeats) {
    Octet octet;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        const int place = first + i < width ? first + i : (first + i) % width;
        octet.values[i] = repeats || first + i < width ? loadValue(type, row + place * stride) : 0;
    }
    return octet;
}

static __device__ __noinline__ void scatterOctet(Scalar type, std::byte* to, int64_t stride,
                                                 int count, Octet octet) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        if (i < count) {
            storeValue(type, to + i * stride, octet.values[i]);
        }
    }
}

/// Octet `number` of a vector of f32.
__device__ __forceinline__ Octet loadFloats(const std::byte* row, int number) {
    const float4 low = reinterpret_cast<const float4*>(row)[2 * number];
    const float4 high = reinterpret_cast<const float4*>(row)[2 * number + 1];
    return {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
}

/// Octet `number` of a row. Past its end, the row repeats or is zero.
__device__ __forceinline__ Octet loadOctet(const View& view, const std::byte* row, int number,
                                           bool repeats = false) {
    if (!view.isVector) {
        return gatherOctet(view.type, row, view.nb[0], 8 * number, view.width(), repeats);
    }
    const int place = repeats ? view.ne[0].rest(8 * number) / 8 : number;
    if (view.type == Scalar::F32) {
        return loadFloats(row, place);
    }
    const uint4 words = reinterpret_cast<const uint4*>(row)[place];
    const uint32_t pairs[] = {words.x, words.y, words.z, words.w};
    Octet octet;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const float2 pair = view.type == Scalar::F16
                                ? __half22float2(bitsAs<__half2>(pairs[i]))
                                : __bfloat1622float2(bitsAs<__nv_bfloat162>(pairs[i]));
        octet.values[2 * i] = pair.x;
        octet.values[2 * i + 1] = pair.y;
    }
    return octet;
}

/// Drops the values that lie past the end of the row.
__device__ __forceinline__ void storeOctet(const View& view, std::byte* row, int number,
                                           const Octet& octet) {
    const auto& v = octet.values;
    if (!view.isVector) {
        scatterOctet(view.type, row + 8 * number * view.nb[0], view.nb[0],
                     view.width() - 8 * number, octet);
    } else if (view.type == Scalar::F32) {
        reinterpret_cast<float4*>(row)[2 * number] = {v[0], v[1], v[2], v[3]};
        reinterpret_cast<float4*>(row)[2 * number + 1] = {v[4], v[5], v[6], v[7]};
    } else if (view.type == Scalar::F16) {
        reinterpret_cast<uint4*>(row)[number] = halvesOf(octet);
    } else {
        reinterpret_cast<uint4*>(row)[number] = {bfloatPair(v[0], v[1]), bfloatPair(v[2], v[3]),
                                                 bfloatPair(v[4], v[5]), bfloatPair(v[6], v[7])};
    }
}

/// Combines the values of each `lanes` neighbouring lanes, and gives all of them the result.
template <int lanes = kWarpLanes>
__device__ __forceinline__ float acrossLanes(float value, auto combine) {
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(~0U, value, distance));
    }
    return value;
}

struct Sum {
    static constexpr float none = 0;
    __device__ float operator()(float a, float b) const { return a + b; }
};

struct Largest {
    /// Finite, so that subtracting it from minus infinity is no NaN.
    static constexpr float none = -1e30F;
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

} // namespace opscope::cuda
