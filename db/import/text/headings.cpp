#include "db/import/text/headings.h"

#include "db/import/row.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <re2/re2.h>

namespace opscope {

std::string_view sideNamedBy(std::string_view name) {
    const std::string words = columnName(name);
    for (std::string_view rest = words; !rest.empty();) {
        const auto word = rest.substr(0, rest.find('_'));
        if (isAmong(word,
                    "before master main baseline base old upstream original unpatched without")) {
            return sideBefore;
        }
        if (isAmong(word, "after pr patch patched new branch")) {
            return sideAfter;
        }
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    return {};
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
