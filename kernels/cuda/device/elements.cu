#include "kernels/cuda/device/access.cuh"
#include "kernels/cuda/device/elements.h"

namespace opscope::cuda {
namespace {

__device__ float sigmoid(float x) { return __fdividef(1, 1 + __expf(-fmaxf(x, -80))); }

__device__ __forceinline__ void map(Octet& x, auto function) {
#pragma unroll
    for (float& value : x.values) {
        value = function(value);
    }
}

__device__ __forceinline__ void map(Octet& x, const Octet& y, auto function) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        x.values[i] = function(x.values[i], y.values[i]);
    }
}

__device__ __forceinline__ void activate(const ElementArgs& args, Octet& octet) {
    switch (args.activation) {
    case Activation::None:
        return;
    case Activation::Scale:
        return map(octet, [&](float x) { return args.first * x + args.second; });
    case Activation::Relu:
        return map(octet, [](float x) { return fmaxf(x, 0); });
    case Activation::Sigmoid:
        return map(octet, [](float x) { return sigmoid(x); });
    case Activation::Silu:
        return map(octet, [](float x) { return x * sigmoid(x); });
    case Activation::Gelu:
        // (1 + tanh(u)) / 2 is sigmoid(2u).
        return map(octet,
                   [](float x) { return x * sigmoid(x * (1.5957691F + 0.07135482F * x * x)); });
    case Activation::GeluErf:
        return map(octet, [](float x) { return x * normcdff(x); });
    case Activation::GeluQuick:
        return map(octet, [](float x) { return x * sigmoid(1.702F * x); });
    }
}

__device__ __forceinline__ void combine(const ElementArgs& args, Octet& left, const Octet& right) {
    switch (args.combination) {
    case Combination::None:
        return;
    case Combination::Add:
        return map(left, right, [](float x, float y) { return x + y; });
    case Combination::Subtract:
        return map(left, right, [](float x, float y) { return x - y; });
    case Combination::Multiply:
        return map(left, right, [](float x, float y) { return x * y; });
    case Combination::Divide:
        return map(left, right, [](float x, float y) { return x / y; });
    case Combination::ClampedGate:
        return map(left, right, [alpha = args.first, limit = args.second](float x, float y) {
            const float capped = fminf(x, limit);
            return capped * sigmoid(alpha * capped) * (fmaxf(-limit, fminf(y, limit)) + 1);
        });
    }
}

__global__ void elementwise(const ElementArgs args, int copy) {
    const int thread = threadNumber();
    const int number = args.grid.perRow.rest(thread);
    const RowIndex index = args.out.indexOf(args.grid.perRow.quotient(thread));
    takeTurn();
    if (thread >= args.grid.count) {
        return;
    }
    Octet x = loadOctet(args.x, args.x.row(copy, index), number);
    Octet y{};
    if (args.combination != Combination::None) {
        y = loadOctet(args.y, args.y.row(copy, args.y.wrapped(index)), number, true);
    }
    activate(args, x);
    combine(args, x, y);
    storeOctet(args.out, args.out.row(copy, index), number, x);
}

/// Every thread gets the result. Each kind of combination may be used once in a kernel.
template <class Combine>
__device__ float acrossBlock(float value, Combine combine) {
    __shared__ float ofWarp[kWarpLanes];
    const int lane = threadIdx.x % kWarpLanes;
    value = acrossLanes(value, combine);
    if (lane == 0) {
        ofWarp[threadIdx.x / kWarpLanes] = value;
    }
    __syncthreads();
    return acrossLanes(lane < blockDim.x / kWarpLanes ? ofWarp[lane] : Combine::none, combine);
}

/// A row that a block passes over several times. Each thread keeps its first octet in registers.
template <class Load>
class HeldRow {
public:
    __device__ HeldRow(int width, Load load) : m_width(width), m_load(load) {
        if (8 * threadIdx.x < width) {
            m_first = load(threadIdx.x);
        }
    }
    /// Calls `body(number, octet)` for this thread's share.
    __device__ __forceinline__ void forEach(auto body) const {
        for (int number = threadIdx.x; 8 * number < m_width; number += blockDim.x) {
            body(number, number == threadIdx.x ? m_first : m_load(number));
        }
    }

private:
    int m_width;
    Load m_load;
    Octet m_first{};
};

__global__ void __launch_bounds__(1024) rmsNorm(const NormArgs args, int copy) {
    const RowIndex index = args.out.indexOf(blockIdx.x);
    takeTurn();
    const HeldRow row(args.x.width(), [&](int number) {
        return loadOctet(args.x, args.x.row(copy, index), number);
    });
    float squares = 0;
    row.forEach(
        [&](int, Octet x) { map(x, [&](float value) { return squares += value * value; }); });
    const float factor = 1 / sqrtf(acrossBlock(squares, Sum{}) / args.x.width() + args.epsilon);
    row.forEach([&](int number, Octet x) {
        map(x, [&](float value) { return value * factor; });
        if (const View& weights = args.weights; weights.data != nullptr) {
            map(x, loadOctet(weights, weights.row(copy, weights.wrapped(index)), number),
                [](float value, float weight) { return value * weight; });
        }
        storeOctet(args.out, args.out.row(copy, index), number, x);
    });
}

__global__ void __launch_bounds__(1024) softMax(const SoftMaxArgs args, int copy) {
    const RowIndex index = args.out.indexOf(blockIdx.x);
    const auto& [mask, sinks, slopes, scale] = args.weighting;
    const float slope = slopes[index.i2];
    takeTurn();
    const HeldRow row(args.x.width(), [&args, index, copy, slope](int number) {
        const View& bias = args.weighting.mask;
        Octet x = loadOctet(args.x, args.x.row(copy, index), number);
        const Octet added = bias.data != nullptr
                                ? loadOctet(bias, bias.row(copy, bias.wrapped(index)), number)
                                : Octet{};
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            x.values[i] = 8 * number + i < args.x.width()
                              ? x.values[i] * args.weighting.scale + slope * added.values[i]
                              : -INFINITY;
        }
        return x;
    });
    const float sink = sinks.data != nullptr ? sinks.at<float>(copy, index.i2) : -INFINITY;
    float top = sink;
    row.forEach(
        [&](int, Octet x) { map(x, [&](float value) { return top = fmaxf(top, value); }); });
    top = acrossBlock(top, Largest{});
    float total = 0;
    row.forEach(
        [&](int, Octet x) { map(x, [&](float value) { return total += __expf(value - top); }); });
    const float factor = 1 / (acrossBlock(total, Sum{}) + __expf(sink - top));
    row.forEach([&](int number, Octet x) {
        map(x, [&](float value) { return __expf(value - top) * factor; });
        storeOctet(args.out, args.out.row(copy, index), number, x);
    });
}

__global__ void rope(const RopeArgs args, int copy) {
    const int thread = threadNumber();
    const int pair = args.threadsPerRow.rest(thread);
    const RowIndex index = args.out.indexOf(args.threadsPerRow.quotient(thread));
    takeTurn();
    if (thread >= args.threads) {
        return;
    }
    const auto load = [&](int i) {
        return loadValue(args.x.type, args.x.row(copy, index) + i * args.x.nb[0]);
    };
    const auto store = [&](int i, float value) {
        storeValue(args.out.type, args.out.row(copy, index) + i * args.out.nb[0], value);
    };
    if (pair >= args.pairs) {
        const int other = pair - args.pairs;
        const int place = other < args.first ? other : other + 2 * args.pairs;
        return store(place, load(place));
    }
    const int left = args.first + (args.areNeighbours ? 2 * pair : pair);
    const int right = left + (args.areNeighbours ? 1 : args.pairs);
    const float x = load(left);
    const float y = load(right);
    const int position =
        args.positions.at<int32_t>(copy, args.axes[pair] * args.x.ne[2].value() + index.i2);
    float angle = static_cast<float>(position * args.frequencies[pair]);
    if (args.factors.data != nullptr) {
        angle /= args.factors.at<float>(copy, pair);
    }
    float sine;
    float cosine;
    sincosf(angle, &sine, &cosine);
    store(left, args.magnitude * (x * cosine - y * sine));
    store(right, args.magnitude * (x * sine + y * cosine));
}

} // namespace

Kernel<ElementArgs> elementKernel() { return kernelOf(elementwise); }
Kernel<NormArgs> rmsNormKernel() { return kernelOf(rmsNorm); }
Kernel<SoftMaxArgs> softMaxKernel() { return kernelOf(softMax); }
Kernel<RopeArgs> ropeKernel() { return kernelOf(rope); }

} // namespace opscope::cuda
