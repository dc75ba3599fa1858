#pragma once

#include "kernels/cpu/vector/simd.h"

#include <numbers>

namespace opscope::cpu::OPSCOPE_ISA {

/// Adding this rounds a small float to an integer, which then is the low bits of the sum.
constexpr float kRounder = 0x1.8p23F;

OPSCOPE_INLINE Floats absolute(Floats x) { return as<Floats>(as<Words>(x) & 0x7fffffffU); }

/// Coefficients come lowest first.
OPSCOPE_INLINE Floats polynomial(Floats x, float constant, auto... higher) {
    if constexpr (sizeof...(higher) == 0) {
        return splat(constant);
    } else {
        return constant + x * polynomial(x, higher...);
    }
}

/// Good to 3e-7 for |x| < 87.
OPSCOPE_INLINE Floats expInRange(Floats x) {
    const Floats rounded = x * std::numbers::log2e_v<float> + kRounder;
    const Floats twos = rounded - kRounder;
    // ln 2 in two parts, the first so short that its product is exact.
    const Floats rest = x - twos * 0.693359375F + twos * 2.12194440e-4F;
    return polynomial(rest, 1.0F, 1.000000000F, 0.499993721F, 0.166665787F, 0.041875644F,
                      0.008363017F) *
           as<Floats>((as<Words>(rounded) << 23) + (127U << 23));
}

/// Stopping here keeps subnormal numbers, which are slow, out of later products.
constexpr float kLargestExponent = 60;

OPSCOPE_INLINE Floats expOfNegative(Floats x) {
    return x < -kLargestExponent ? Floats{} : expInRange(maximum(splat(-kLargestExponent), x));
}

/// factor / (1 + exp(-x))
OPSCOPE_INLINE Floats timesSigmoid(Floats factor, Floats x) {
    const Floats bounded = minimum(splat(kLargestExponent), maximum(splat(-kLargestExponent), -x));
    return factor / (1.0F + expInRange(bounded));
}

/// The normal distribution function, by formula 7.1.26 of Abramowitz and Stegun.
OPSCOPE_INLINE Floats normalBelow(Floats x) {
    const Floats t = 1.0F / (1.0F + absolute(x) * (0.3275911F / std::numbers::sqrt2_v<float>));
    const Floats tail =
        0.5F * t * expOfNegative(-0.5F * x * x) *
        polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F);
    return x < 0.0F ? tail : 1.0F - tail;
}

struct SinCos {
    Floats sine;
    Floats cosine;
};

OPSCOPE_INLINE SinCos sinCosOf(Floats angle) {
    const Floats rounded = angle * (2 * std::numbers::inv_pi_v<float>)+kRounder;
    const Floats quarters = rounded - kRounder;
    const Floats rest =
        angle - quarters * 1.5703125F - quarters * 4.83751297e-4F - quarters * 7.54978995e-8F;
    const Floats square = rest * rest;
    const Floats sine =
        rest * polynomial(square, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
    const Floats cosine = polynomial(square, 1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320);
    const Words quadrant = as<Words>(rounded);
    const auto negated = [](Floats x, Words where) {
        return as<Floats>(as<Words>(x) ^ (where & 2U) << 30);
    };
    const auto isOdd = (quadrant & 1U) != 0U;
    return {negated(isOdd ? cosine : sine, quadrant),
            negated(isOdd ? sine : cosine, quadrant + 1U)};
}

} // namespace opscope::cpu::OPSCOPE_ISA
