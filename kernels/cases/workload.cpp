#include "kernels/cases/workload.h"

#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace opscope {
namespace {

constexpr size_t kMaxCalls = 200'000;
constexpr double kMaxCount = 1e9;

std::string_view takeWord(std::string_view& line) {
    const auto word = line.substr(0, line.find_first_of(" \t"));
    line = trimmed(line.substr(word.size()));
    return word;
}

double countIn(std::string_view word) {
    const double count = readReal(word).value_or(0);
    if (count <= 0 || count > kMaxCount) {
        throw InputError(fmt::format("'{}' is no count; write a phase like `prompt 512 tokens`, "
                                     "and its calls like `32 attn_q MUL_MAT(...)`",
                                     excerpt(word)));
    }
    return count;
}

std::string onOneLine(std::string_view text) {
    std::string line(text);
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    return line;
}

} // namespace

std::string_view nameOf(Phase phase) { return phase == PromptPhase ? "prompt" : "generation"; }

std::vector<Case> Workload::cases() const {
    std::unordered_set<std::string> seen;
    std::vector<Case> distinct;
    for (const Call& call : calls) {
        if (seen.insert(call.opCase.text()).second) {
            distinct.push_back(call.opCase);
        }
    }
    return distinct;
}

bool isWorkload(std::string_view text) {
    for (text = withoutByteOrderMark(text); !text.empty();) {
        if (auto line = trimmed(takeLine(text)); !line.empty() && !line.starts_with('#')) {
            // A table of llama-bench may start with the same word.
            return takeWord(line) == "model" && line.find("t/s") == std::string_view::npos;
        }
    }
    return false;
}

Workload parseWorkload(std::string_view text, std::string_view origin) {
    Workload workload;
    const Phase* phase = kPhases.end();
    readLines(text, origin, [&](std::string_view line) {
        const auto first = takeWord(line);
        const auto* named =
            std::ranges::find_if(kPhases, [&](Phase each) { return nameOf(each) == first; });
        if (first == "model") {
            workload.name = line;
        } else if (named != kPhases.end()) {
            phase = named;
            workload.tokens[*phase] = countIn(takeWord(line));
        } else if (phase == kPhases.end()) {
            throw InputError("a line like `prompt 512 tokens` or `generation 1 token` must come "
                             "before the calls");
        } else if (workload.calls.size() == kMaxCalls) {
            throw InputError(fmt::format("a suite may have at most {} calls", kMaxCalls));
        } else {
            const double count = countIn(first);
            const auto role = takeWord(line);
            if (line.empty() || role.find_first_of("=(") != std::string_view::npos) {
                throw InputError("write a call as its count, its role in one word, and its case");
            }
            auto opCase = parseCase(line);
            workload.calls.push_back({*phase, std::string(role), count, std::move(opCase)});
        }
    });
    if (workload.calls.empty()) {
        throw InputError(fmt::format("{} has no calls", origin));
    }
    return workload;
}

std::string spellWorkload(const Workload& workload, std::string_view comment) {
    size_t roleWidth = 0;
    for (const Call& call : workload.calls) {
        roleWidth = std::max(roleWidth, call.role.size());
    }
    auto text = fmt::format("# {}\nmodel {}\n", onOneLine(comment), onOneLine(workload.name));
    for (const Phase phase : kPhases) {
        if (const double tokens = workload.tokens[phase]; tokens > 0) {
            text +=
                fmt::format("\n{} {:g} token{}\n", nameOf(phase), tokens, tokens == 1 ? "" : "s");
        }
        for (const Call& call : workload.calls) {
            if (call.phase == phase) {
                text += fmt::format("{:>7g}  {:<{}}  {}\n", call.count, call.role, roleWidth,
                                    call.opCase.text());
            }
        }
    }
    return text;
}

} // namespace opscope
