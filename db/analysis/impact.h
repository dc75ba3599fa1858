#pragma once

// What the times of a model's ops add up to, and what their changes cost the model.

#include "db/analysis/model_calls.h"

namespace opscope {

/// The side before, then the side after. A single run is on both.
template <class Value>
using BothSides = std::array<Value, 2>;

/// All calls of one op in one role.
struct ModelPart {
    std::string op;
    std::string role;
    BothSides<double> calls{};
    BothSides<double> timeUs{}; ///< In one pass.
    ResultKey largest;          ///< Its case that takes the most time.
};

struct CaseCost {
    size_t verdict = 0; ///< Index into the comparison's cases.
    std::string roles;
    double share = 0; ///< Of the pass before, as is the cost.
    double cost = 0;  ///< The time that its change adds; negative where it saves some.
};

/// Cases of the model that add nothing to the sums.
struct Uncovered {
    size_t failed = 0;        ///< Unsupported, wrong or crashed on a side that calls them.
    double share = 0;         ///< Theirs of the whole pass, as far as it is known.
    bool isEstimate = false;  ///< Some ran on neither side, and are rated by their work.
    size_t ofUnknownTime = 0; ///< Among the failed, those that the share leaves out.
    size_t unmeasured = 0;    ///< Left out by a filter, a shard or a time limit.
};

/// One phase of a model on one backend and thread count.
struct Impact {
    std::string model;
    Phase phase = PromptPhase;
    std::string backend;
    std::optional<int> threads;
    BothSides<double> tokens{};
    BothSides<double> passUs{};
    BothSides<double> hostUs{}; ///< The part of it that the program spends outside the graph.
    /// Time per token after ÷ before. Its interval covers noise, and not what a replay leaves out.
    std::optional<double> ratio;
    std::optional<Interval> interval;
    Uncovered uncovered;
    std::vector<ModelPart> parts; ///< The largest first.
    std::vector<CaseCost> costs;  ///< The costliest first.
    /// Costs beside the cases' own: of calling other ops or shapes, and of the host's time.
    double graphCost = 0;
    double hostCost = 0;
    std::optional<size_t> confirmation; ///< The comparison's case that is llama-bench's own.
    BothSides<std::optional<double>> confirmedTokensPerSecond;

    /// Unknown while some of the model's cases are unmeasured.
    std::optional<double> tokensPerSecond(size_t side) const;
};

/// Empty unless both runs have call counts. Intervals need the comparison's samples.
std::vector<Impact> impactsOf(const Comparison& comparison);
std::vector<Impact> impactsOf(const Run& run);

/// The change in speed for a ratio of times: `+4.2%`.
std::string speedChangeText(double ratio);
/// `-5.1% to -3.3%`, in speed.
std::string speedIntervalText(const Interval& interval);
/// `prompt -4.2% (-5.1% to -3.3%), generation +0.1% (...)`, for the first backend and thread count.
std::string predictionText(const std::vector<Impact>& impacts);

} // namespace opscope
