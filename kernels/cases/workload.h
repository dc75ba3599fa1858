#pragma once

// The cases that a model runs, and how often. docs/models.md describes the suite file.

#include "kernels/cases/case.h"

namespace opscope {

enum Phase { PromptPhase, GenerationPhase };
inline constexpr std::array kPhases{PromptPhase, GenerationPhase};

/// `prompt` or `generation`
std::string_view nameOf(Phase phase);

struct Call {
    Phase phase = PromptPhase;
    std::string role; ///< One word: `attn_q`, `ffn_down`.
    double count = 0; ///< In one pass through the model; a mean where passes differ.
    Case opCase;

    bool operator==(const Call&) const = default;
};

struct Workload {
    std::string name;
    std::array<double, kPhases.size()> tokens{}; ///< In one pass of each phase.
    std::vector<Call> calls;
    /// The program's own time between two passes, where it was just measured. No suite holds it.
    std::array<double, kPhases.size()> hostUs{};

    /// Each one once, in the order of its first call.
    std::vector<Case> cases() const;

    bool operator==(const Workload&) const = default;
};

/// Whether a suite gives call counts, which it does if it starts with `model NAME`.
bool isWorkload(std::string_view text);
/// Throws InputError with `origin` and the line.
Workload parseWorkload(std::string_view text, std::string_view origin);
/// The suite, below a first line that is a comment.
std::string spellWorkload(const Workload& workload, std::string_view comment);

} // namespace opscope
