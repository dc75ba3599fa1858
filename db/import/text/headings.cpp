#include "db/import/text/headings.h"

#include "db/import/row.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <re2/re2.h>

namespace opscope {

namespace {

/// The words of a name, without those that are only part of a model's, as in Qwen3-8B-Base.
std::vector<std::string> wordsIn(std::string_view name) {
    static const RE2 modelName(R"(\S*\d[bBmM]\b\S*(?: [bB]ase\b)?)");
    std::string text(name);
    RE2::GlobalReplace(&text, modelName, " ");
    text = columnName(text);
    std::vector<std::string> words;
    for (size_t start = 0; start < text.size(); start += words.back().size() + 1) {
        words.push_back(text.substr(start, text.find('_', start) - start));
    }
    return words;
}

} // namespace

std::string_view sideStatedBy(std::string_view name) {
    for (const auto& word : wordsIn(name)) {
        if (word == sideBefore || word == sideAfter) {
            return word == sideBefore ? sideBefore : sideAfter;
        }
    }
    return {};
}

std::string_view sideNamedBy(std::string_view name) {
    const auto words = wordsIn(name);
    const auto has = [&](std::string_view list) {
        return std::ranges::any_of(words, [&](const auto& word) { return isAmong(word, list); });
    };
    if (const auto stated = sideStatedBy(name); !stated.empty()) {
        return stated;
    }
    const bool namesChange = has("pr patch patched fix change");
    const bool namesBase = has("master main baseline base old upstream original");
    if (has("unpatched without") || (namesChange && has("no pre"))) {
        return sideBefore;
    }
    // The base with something added is the side after.
    if (has("pr patch patched") || (namesBase && (namesChange || contains(name, " + ")))) {
        return sideAfter;
    }
    return namesBase ? sideBefore : has("new branch") ? sideAfter : std::string_view();
}

std::optional<std::string> headingIn(std::string_view line) {
    constexpr size_t longest = 160;
    static const RE2 decorated(R"(#{1,6} +(.+?)#*|[=*-]{2,}([^=*-].*?)[=*-]{2,}:?)"
                               R"(|(?:<details>)?\s*<summary>(?:<\w+>)*([^<]+)</.*)");
    // Without decoration, only the brevity of a label tells it from a program's message.
    static const RE2 label(R"([^\s:]+(?: [^\s:]+){0,2} ?:)");
    static const RE2 sideLabel(
        R"([^:=|/\\$]{1,80}:|(?:[-*] )?[\w#`-]+(?: [\w#`.-]+){0,2}(?: \(.*\))?)"
        R"(|(?i:before|after|master|(?:this )?pr) ?[:-] .{1,60})");
    line = trimmed(line);
    if (line.size() > longest) {
        return std::nullopt;
    }
    std::string first;
    std::string second;
    std::string third;
    if (RE2::FullMatch(line, decorated, &first, &second, &third)) {
        first += second + third;
    } else if (RE2::FullMatch(line, label) ||
               (RE2::FullMatch(line, sideLabel) && !sideNamedBy(line).empty())) {
        first = line;
    }
    const auto text = stripped(first, " \t:*-");
    return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

} // namespace opscope
