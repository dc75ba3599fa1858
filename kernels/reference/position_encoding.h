#pragma once

// What the parameters of ALiBi and RoPE mean, for the reference and for kernels to set up from.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

namespace opscope {

/// The factor on the attention mask of one head.
inline double alibiSlope(double maxBias, int64_t head, int64_t heads) {
    if (maxBias <= 0) {
        return 1;
    }
    const auto whole = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(heads)));
    const int64_t halfSteps = head < whole ? 2 * (head + 1) : 2 * (head - whole) + 1;
    return std::exp2(-maxBias * static_cast<double>(halfSteps) / static_cast<double>(2 * whole));
}

/// Pair p of a row is turned by position * frequencies[p] / factor[p], and scaled by `magnitude`.
struct RopePlan {
    std::vector<double> frequencies;
    /// Which of a token's four positions each pair takes.
    std::vector<int32_t> axes;
    double magnitude = 1;
    int64_t first = 0;         ///< Values before this one, and after the pairs, stay as they are.
    bool areNeighbours = true; ///< Otherwise the partners are as far apart as there are pairs.

    /// `param(name, absent)` gives the op's parameters.
    RopePlan(auto param, std::span<const double> sections) {
        constexpr int vision = 24;
        const auto mode = static_cast<int>(param("mode", 0));
        const double dims = param("n_dims", 0);
        const double base = param("freq_base", 10000);
        const double scale = param("freq_scale", 1);
        const double extrapolation = param("ext_factor", 0);
        first = static_cast<int64_t>(param("n_offs", 0));
        areNeighbours = mode == 0;
        magnitude = param("attn_factor", 1) * (extrapolation != 0 ? 1 - 0.1 * std::log(scale) : 1);

        // YaRN leaves fast pairs unscaled, and blends towards the scaled slow ones.
        const auto pairThatTurns = [&](double turns) {
            const double wavelength = param("n_ctx_orig", 0) / turns;
            return dims / 2 * std::log(wavelength / (2 * std::numbers::pi)) / std::log(base);
        };
        const double low = std::max(0.0, std::floor(pairThatTurns(param("beta_fast", 32))));
        const double high = std::min(dims - 1, std::ceil(pairThatTurns(param("beta_slow", 1))));

        for (int pair = 0; pair < (mode == vision ? dims : dims / 2); ++pair) {
            const auto [axis, placeOnAxis] = placeOf(pair, mode, sections);
            const double ramp = std::clamp((pair - low) / std::max(0.001, high - low), 0.0, 1.0);
            const double blend = extrapolation != 0 ? extrapolation * (1 - ramp) : 0;
            frequencies.push_back(
                std::pow(base, -2 * (mode == vision ? placeOnAxis : pair) / dims) *
                (scale * (1 - blend) + blend));
            axes.push_back(axis);
        }
    }

private:
    static std::array<int, 2> placeOf(int pair, int mode, std::span<const double> sections) {
        constexpr int multi = 8;
        constexpr int interleaved = 40;
        if ((mode & multi) == 0 || sections.size() < 4) {
            return {0, pair};
        }
        int place =
            pair %
            std::max(1, static_cast<int>(sections[0] + sections[1] + sections[2] + sections[3]));
        if (mode == interleaved) {
            return {place < 3 * sections[place % 3] ? place % 3 : 3, place};
        }
        int axis = 0;
        for (; axis < 3 && place >= sections[axis]; ++axis) {
            place -= static_cast<int>(sections[axis]);
        }
        return {axis, place};
    }
};

} // namespace opscope
