#pragma once

#include "db/store/records.h"

namespace opscope {

struct Commit {
    std::string hash;
    std::string subject;
};

/// One commit, held against the good one.
struct Trial {
    enum class Outcome { Good, Bad, Skipped };
    Commit commit;
    Outcome outcome = Outcome::Skipped;
    std::optional<double> ratio;
    std::optional<Interval> interval;
    int64_t comparison = 0; ///< 0 where nothing had to be measured.
    std::string note;
};

inline std::string_view nameOf(Trial::Outcome outcome) {
    return outcome == Trial::Outcome::Good  ? "good"
           : outcome == Trial::Outcome::Bad ? "bad"
                                            : "skipped";
}

struct BisectionReport {
    ResultKey key;       ///< The case that was followed.
    CaseVerdict overall; ///< Its verdict between the good and the bad commit.
    std::vector<Trial> trials;
    /// One commit, or else those that skipped commits keep from being told apart; oldest first.
    std::vector<Commit> suspects;
    /// The last suspect against the nearest good commit before it, on every selected case.
    Comparison proof;
    std::optional<CaseVerdict> provenVerdict; ///< The followed case's, in the proof.

    /// Whether the proof shows the change by itself.
    bool isProven() const { return provenVerdict && provenVerdict->verdict == overall.verdict; }
};

} // namespace opscope
