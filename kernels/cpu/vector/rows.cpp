#include "kernels/cpu/vector/lanes.h"
#include "kernels/cpu/vector/math.h"
#include "kernels/cpu/vector/tables.h"

namespace opscope::cpu::OPSCOPE_ISA {
namespace {

Floats relu(Floats x) { return maximum(Floats{}, x); }
Floats sigmoid(Floats x) { return timesSigmoid(splat(1.0F), x); }
OPSCOPE_INLINE Floats silu(Floats x) { return timesSigmoid(x, x); }
OPSCOPE_INLINE Floats geluQuick(Floats x) { return timesSigmoid(x, 1.702F * x); }
OPSCOPE_INLINE Floats geluErf(Floats x) { return x * normalBelow(x); }
OPSCOPE_INLINE Floats gelu(Floats x) {
    // (1 + tanh u) / 2 is the sigmoid of 2u.
    constexpr float twiceRootOfTwoOverPi = 1.59576912F;
    return timesSigmoid(x, x * (twiceRootOfTwoOverPi + twiceRootOfTwoOverPi * 0.044715F * x * x));
}

using Operands = ElementKernel::Operands;

/// `function` takes the operands, and then the op's two parameters if it has them.
template <Operands Kind, auto function>
constexpr ElementKernel element(std::string_view op, std::string_view firstParam = {},
                                std::string_view secondParam = {}) {
    const auto apply = [](const float* x, const float* y, float* out, int64_t count, float first,
                          float second) {
        const auto call = [=](auto... operands) OPSCOPE_INLINE_LAMBDA {
            if constexpr (requires { function(operands...); }) {
                return function(operands...);
            } else {
                return function(operands..., first, second);
            }
        };
        forVectors(count, [=](auto at) OPSCOPE_INLINE_LAMBDA {
            if constexpr (Kind == Operands::One) {
                at.store(out, call(at.load(x)));
            } else {
                at.store(out, call(at.load(x), at.load(y)));
            }
        });
    };
    return {op, Kind, apply, firstParam, secondParam};
}

Floats add(Floats x, Floats y) { return x + y; }
Floats subtract(Floats x, Floats y) { return x - y; }
Floats multiply(Floats x, Floats y) { return x * y; }
Floats divide(Floats x, Floats y) { return x / y; }
Floats scaleAndShift(Floats x, float factor, float bias) { return x * factor + bias; }

template <Floats (*activation)(Floats)>
OPSCOPE_INLINE Floats gated(Floats x, Floats y) {
    return activation(x) * y;
}

OPSCOPE_INLINE Floats swigluOai(Floats x, Floats y, float alpha, float limit) {
    const Floats capped = minimum(splat(limit), x);
    return timesSigmoid(capped, alpha * capped) *
           (maximum(splat(-limit), minimum(splat(limit), y)) + 1.0F);
}

constexpr std::array kElementOps{
    element<Operands::Two, add>("ADD"),
    element<Operands::Two, subtract>("SUB"),
    element<Operands::Two, multiply>("MUL"),
    element<Operands::Two, divide>("DIV"),
    element<Operands::One, scaleAndShift>("SCALE", "s", "b"),
    element<Operands::One, relu>("RELU"),
    element<Operands::One, sigmoid>("SIGMOID"),
    element<Operands::One, silu>("SILU"),
    element<Operands::One, gelu>("GELU"),
    element<Operands::One, geluErf>("GELU_ERF"),
    element<Operands::One, geluQuick>("GELU_QUICK"),
    element<Operands::Gated, gated<relu>>("REGLU"),
    element<Operands::Gated, gated<silu>>("SWIGLU"),
    element<Operands::Gated, gated<gelu>>("GEGLU"),
    element<Operands::Gated, gated<geluErf>>("GEGLU_ERF"),
    element<Operands::Gated, gated<geluQuick>>("GEGLU_QUICK"),
    element<Operands::Gated, swigluOai>("SWIGLU_OAI", "alpha", "limit"),
};

void scale(const float* x, float* out, int64_t count, float factor) {
    forVectors(count, [=](auto at) { at.store(out, at.load(x) * factor); });
}

void addTo(const float* x, float* sum, int64_t count) {
    forVectors(count, [=](auto at) { at.store(sum, at.load(sum) + at.load(x)); });
}

void rmsNorm(const float* x, const float* weights, float* out, int64_t count, float epsilon) {
    // The two sums take turns, so that each addition need not wait for the one before.
    Floats squares{};
    Floats others{};
    forVectors(count, [&](auto at) {
        squares = std::exchange(others, squares + at.load(x) * at.load(x));
    });
    const float factor =
        1 / __builtin_sqrtf(sumOf(squares + others) / static_cast<float>(count) + epsilon);
    if (weights == nullptr) {
        scale(x, out, count, factor);
    } else {
        forVectors(count, [=](auto at) { at.store(out, at.load(x) * factor * at.load(weights)); });
    }
}

float makeLogits(const float* scores, float* padded, int64_t count, const Logits& given) {
    const Logits logits = given;
    const auto run = [&](auto logitAt) OPSCOPE_INLINE_LAMBDA {
        Floats top = splat(-__builtin_inff());
        Floats other = top;
        forVectors(count, [&](auto at) OPSCOPE_INLINE_LAMBDA {
            const Floats logit = at.padded(logitAt(at), -__builtin_inff());
            storeAs(padded + at.first, logit);
            top = std::exchange(other, maximum(top, logit));
        });
        return largestOf(maximum(top, other));
    };
    const auto masked = [&](auto scoreAt) OPSCOPE_INLINE_LAMBDA {
        if (logits.mask == nullptr) {
            return run(scoreAt);
        }
        return run([&](auto at) OPSCOPE_INLINE_LAMBDA {
            return scoreAt(at) + logits.slope * at.load(logits.mask);
        });
    };
    if (logits.cap == 0) {
        return masked([&](auto at) { return at.load(scores) * logits.scale; });
    }
    const float slope = 2 * logits.scale / logits.cap;
    return masked([&](auto at) OPSCOPE_INLINE_LAMBDA {
        return timesSigmoid(splat(2 * logits.cap), at.load(scores) * slope) - logits.cap;
    });
}

float exponentiate(float* padded, int64_t count, float top) {
    Floats sums{};
    for (int64_t first = 0; first < count; first += kLanes) {
        const Floats weights = expOfNegative(loadAs<Floats>(padded + first) - top);
        storeAs(padded + first, weights);
        sums += weights;
    }
    return sumOf(sums);
}

void sinCos(const float* angles, float* sines, float* cosines, int64_t count, float magnitude) {
    for (int64_t first = 0; first < count; first += kLanes) {
        const auto [sine, cosine] = sinCosOf(loadAs<Floats>(angles + first));
        storeAs(sines + first, sine * magnitude);
        storeAs(cosines + first, cosine * magnitude);
    }
}

void rotateNeighbours(const float* x, float* out, int64_t pairs, const float* sines,
                      const float* cosines) {
    forVectors(2 * pairs, [=](auto at) {
        const Floats values = at.load(x);
        at.store(out, values * at.load(cosines) + swapLanes<1>(values) * at.load(sines));
    });
}

void rotateHalves(const float* x, float* out, int64_t pairs, const float* sines,
                  const float* cosines) {
    forVectors(pairs, [=](auto at) {
        const Floats first = at.load(x);
        const Floats second = at.load(x + pairs);
        const Floats sine = at.load(sines);
        const Floats cosine = at.load(cosines);
        at.store(out, first * cosine - second * sine);
        at.store(out + pairs, first * sine + second * cosine);
    });
}

} // namespace

Kernels kernels() {
    return {.lanes = kLanes,
            .tileRows = kTileRows,
            .productRows = kProductRows,
            .chunkValues = kChunkValues,
            .productScratch = kProductScratch,
            .plainTypes = plainTypes(),
            .blockFormats = blockFormats(),
            .elementOps = kElementOps,
            .rows = {rmsNorm, scale, addTo, makeLogits, exponentiate, sinCos, rotateNeighbours,
                     rotateHalves}};
}

} // namespace opscope::cpu::OPSCOPE_ISA
