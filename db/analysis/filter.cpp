#include "db/analysis/filter.h"

#include "db/analysis/case_text.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <cstring>
#include <strings.h>

namespace opscope {
namespace {

bool sameWord(std::string_view a, std::string_view b) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    return std::ranges::equal(a, b, {}, lower, lower);
}

bool contains(const std::string& text, const std::string& part) {
    return strcasestr(text.c_str(), part.c_str()) != nullptr;
}

bool isOutcome(std::string_view word) {
    const auto named = [&](auto outcome) { return sameWord(nameOf(outcome), word); };
    const auto verdicts = {Verdict::Slower,    Verdict::Faster,  Verdict::Same,
                           Verdict::Undecided, Verdict::Unrated, Verdict::Failed};
    const auto statuses = {Status::Ok, Status::Unsupported, Status::Wrong, Status::Crashed,
                           Status::Timeout};
    return std::ranges::any_of(verdicts, named) || std::ranges::any_of(statuses, named);
}

} // namespace

Filter::Term::Term(std::string_view text) : negated(text.size() > 1 && text.starts_with('-')) {
    text.remove_prefix(negated ? 1 : 0);
    // A bracket or `::` ahead of the sign makes it a pasted case or a function's name.
    const size_t sign = text.find_first_of(":=<>(");
    if (sign == 0 || sign == std::string_view::npos || text[sign] == '(' ||
        text.substr(sign).starts_with("::")) {
        kind = isOutcome(text) ? Kind::Outcome : Kind::Contains;
        word = text;
        return;
    }
    word = text.substr(0, sign);
    std::string_view rest = text.substr(sign + 1);
    if (text[sign] == ':' || text[sign] == '=') {
        kind = Kind::OneOf;
        while (!rest.empty()) {
            values.emplace_back(takeItem(rest));
        }
        // So is a piece of a case, such as `m=4096,n=1`.
        if (rest = text.substr(sign + 1); rest.find('=') != std::string_view::npos) {
            kind = Kind::Contains;
            word = text;
        }
        return;
    }
    const bool orEqual = rest.starts_with('=');
    kind = text[sign] == '<' ? (orEqual ? Kind::AtMost : Kind::Less)
                             : (orEqual ? Kind::AtLeast : Kind::Greater);
    const auto bound = numberInValue(rest.substr(orEqual ? 1 : 0));
    if (!bound) {
        throw InputError("'" + std::string(text) + "' needs a number after its sign, as in n>8");
    }
    number = *bound;
}

bool Filter::Term::accepts(std::string_view value) const {
    if (kind == Kind::OneOf) {
        // A key whose value has not been typed yet hides nothing that has the key.
        return values.empty() || std::ranges::any_of(values, [&](const std::string& wanted) {
                   return sameWord(wanted, value);
               });
    }
    const auto found = numberInValue(value);
    return found && (kind == Kind::Less      ? *found < number
                     : kind == Kind::AtMost  ? *found <= number
                     : kind == Kind::AtLeast ? *found >= number
                                             : *found > number);
}

bool Filter::Term::holds(const Result& result, std::optional<Verdict> verdict) const {
    const ResultKey& key = result.key;
    if (kind == Kind::Contains) {
        return contains(key.caseText, word);
    }
    if (kind == Kind::Outcome) {
        return sameWord(word, nameOf(result.status)) ||
               (verdict && sameWord(word, nameOf(*verdict)));
    }
    if (sameWord(word, "op")) {
        return accepts(opOfCase(key.caseText));
    }
    if (sameWord(word, "backend")) {
        return accepts(key.backend);
    }
    if (sameWord(word, "threads")) {
        return key.threads && accepts(std::to_string(*key.threads));
    }
    const bool anyType = sameWord(word, "type");
    bool found = false;
    forEachParameter(key.caseText, [&](std::string_view name, std::string_view value) {
        const bool meant = sameWord(name, word) || (anyType && name.starts_with("type"));
        found = found || (meant && accepts(value));
    });
    return found;
}

Filter::Filter(std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n";
    for (size_t start = text.find_first_not_of(spaces); start != std::string_view::npos;) {
        const size_t end = text.find_first_of(spaces, start);
        m_terms.emplace_back(text.substr(start, end - start));
        start = text.find_first_not_of(spaces, end);
    }
}

bool Filter::matches(const Result& result, std::optional<Verdict> verdict) const {
    return std::ranges::all_of(
        m_terms, [&](const Term& term) { return term.holds(result, verdict) != term.negated; });
}

bool Filter::matches(const Loop& loop) const {
    return std::ranges::all_of(m_terms, [&](const Term& term) {
        return term.kind != Term::Kind::Contains ||
               (contains(loop.function, term.word) || contains(loop.source, term.word) ||
                contains(loop.module, term.word) || contains(loop.level, term.word)) !=
                   term.negated;
    });
}

} // namespace opscope
