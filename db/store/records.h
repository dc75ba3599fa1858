#pragma once

// What is known about runs and comparisons, as plain values. Unknown is never zero.

#include "db/store/loop_records.h"

#include <compare>
#include <map>
#include <string_view>

namespace opscope {

using Facts = std::map<std::string, std::string>;

enum class Status { Ok, Unsupported, Wrong, Crashed, Timeout };
enum class Verdict { Slower, Faster, Same, Undecided, Unrated, Failed };

/// The lower-case word that the database and every output use.
std::string_view nameOf(Status status);
std::string_view nameOf(Verdict verdict);
/// The reverse; nothing for any other word.
std::optional<Status> statusNamed(std::string_view name);
std::optional<Verdict> verdictNamed(std::string_view name);

struct ResultKey {
    std::string caseText; ///< In canonical spelling.
    std::string backend;  ///< Empty where an imported file does not say.
    std::optional<int> threads;

    auto operator<=>(const ResultKey&) const = default;
};

/// The samples from one process, in the order taken. In a paired comparison, sample i of a round
/// was taken next to sample i of the other side's round with the same number.
struct Round {
    int number = 0;
    std::vector<double> timesUs; ///< Per evaluation of the case.

    bool operator==(const Round&) const = default;
};

struct Result {
    ResultKey key;
    Status status = Status::Ok;
    std::string reason; ///< Why the status is not Ok.
    std::optional<double> timeUs;
    /// For imported results that give a deviation in place of samples.
    std::optional<double> stddevUs;
    std::optional<int> sampleCount;
    /// The work of one evaluation, from which rates are derived.
    std::optional<double> flop;
    std::optional<double> bytes;
    std::optional<double> tokens;
    std::optional<double> nmse;     ///< Against an independent reference.
    std::optional<int> repetitions; ///< Evaluations per sample.
    std::optional<double> calls;    ///< Evaluations per pass of a model.
    Facts facts;
    std::vector<Round> rounds;

    bool operator==(const Result&) const = default;
};

struct Build {
    std::string hash;   ///< Of the libraries that were mapped; empty for an imported run.
    std::string source; ///< `builtin`, or the path that the user gave.
    Facts facts;        ///< Commit, compiler, features.

    bool operator==(const Build&) const = default;
};

/// A run without its results, cheap to list.
struct RunHeader {
    int64_t id = 0;   ///< 0 until stored.
    std::string uuid; ///< Set when stored; unlike the id, unique among all databases.
    std::string label;
    std::string origin;    ///< `measured`, or the name of the imported format.
    std::string createdAt; ///< ISO 8601 in UTC; set when stored.
    /// Equal for runs that `--resume` may continue, and for repeated imports of one content.
    std::string fingerprint;
    Build build;
    Facts machine;                  ///< What stays: CPU, topology, memory, system.
    Facts conditions;               ///< What was set: cache mode, affinity, governor, environment.
    Facts observed;                 ///< What always varies a little: steal time, load, duration.
    std::vector<std::string> notes; ///< Warnings about the data, as sentences.

    bool operator==(const RunHeader&) const = default;
};

struct Run : RunHeader {
    std::vector<Result> results;
    std::vector<Loop> loops; ///< Only in a profile.

    bool operator==(const Run&) const = default;
};

/// Time after ÷ time before.
struct Interval {
    double low = 0;
    double high = 0;
    double confidence = 0; ///< As a fraction.

    bool operator==(const Interval&) const = default;
};

struct CaseVerdict {
    size_t before = 0; ///< Index into the results of each run.
    size_t after = 0;
    Verdict verdict = Verdict::Undecided;
    std::optional<double> ratio;
    std::optional<Interval> interval;
    int rounds = 0;
    std::string reason; ///< What failed, or what would settle it.

    bool operator==(const CaseVerdict&) const = default;
};

/// A case with nothing to compare: only one side has it, or the first side cannot run it.
struct Unmatched {
    ResultKey key;
    std::string reason;

    bool operator==(const Unmatched&) const = default;
};

struct ComparisonHeader {
    int64_t id = 0;   ///< 0 until stored.
    std::string uuid; ///< Set when stored.
    int64_t beforeRun = 0;
    int64_t afterRun = 0;
    std::string createdAt;
    bool paired = false;     ///< Measured together, round by round.
    bool complete = true;    ///< False while measuring, and after an interruption.
    double tolerance = 0.03; ///< As a fraction.

    bool operator==(const ComparisonHeader&) const = default;
};

struct Comparison : ComparisonHeader {
    Run before;
    Run after;
    std::vector<CaseVerdict> cases;
    std::vector<Unmatched> unmatched;

    bool operator==(const Comparison&) const = default;
};

} // namespace opscope
