#pragma once

// Narrows what is shown, by a line such as `op:MUL_MAT n>8 slower`.

#include "db/store/records.h"

namespace opscope {

/// Every term must hold. A term is one of these, and a `-` in front of it negates it:
///   `slower`, `wrong`, ...   a verdict or a status
///   `key:a,b`, `key=a,b`     op, backend, threads, type or a parameter has one of the values
///   `key>8`, `key<=8`, ...   threads or a parameter is such a number
///   anything else            the case, or a loop's function or source, contains it
/// Letter case does not matter.
class Filter {
public:
    Filter() = default;
    /// Throws InputError where a comparison lacks its number.
    explicit Filter(std::string_view text);

    bool empty() const { return m_terms.empty(); }
    bool matches(const Result& result, std::optional<Verdict> verdict = {}) const;
    /// Terms about cases say nothing about a loop, and are passed over.
    bool matches(const Loop& loop) const;

private:
    struct Term {
        enum class Kind { Contains, Outcome, OneOf, Less, AtMost, AtLeast, Greater };
        Kind kind = Kind::Contains;
        bool negated = false;
        std::string word; ///< The text, the outcome or the key.
        std::vector<std::string> values;
        double number = 0;

        explicit Term(std::string_view text);
        bool accepts(std::string_view value) const;
        bool holds(const Result& result, std::optional<Verdict> verdict) const;
    };

    std::vector<Term> m_terms;
};

} // namespace opscope
