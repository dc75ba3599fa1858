#include "collector/binary/listing.h"

#include "collector/binary/source_map.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <ranges>

namespace opscope {
namespace {

constexpr size_t mostInstructions = 3000;
constexpr int linesAround = 2;
constexpr size_t longestLine = 200;

std::string inliningText(const SourceStack& stack) {
    std::string text;
    for (const SourceFrame& frame : stack | std::views::reverse) {
        text += (text.empty() ? "" : " ← ") + frame.place();
    }
    return text;
}

/// The lines that have code, and their neighbours. Without the file, they have only their numbers.
std::vector<CodeLine> sourceLines(SourceFrame frame, const std::map<int, int>& samplesByLine) {
    std::error_code ignored;
    std::ifstream file(std::filesystem::is_regular_file(frame.file, ignored) ? frame.file : "");
    std::vector<CodeLine> lines;
    for (frame.line = 1; frame.line <= samplesByLine.rbegin()->first + linesAround; ++frame.line) {
        std::string text;
        const bool isRead = static_cast<bool>(std::getline(file, text));
        const auto near = samplesByLine.lower_bound(frame.line - linesAround);
        const auto own = samplesByLine.find(frame.line);
        if (own != samplesByLine.end() || (isRead && near->first <= frame.line + linesAround)) {
            for (size_t tab = 0; (tab = text.find('\t', tab)) != std::string::npos;) {
                text.replace(tab, 1, "    ");
            }
            lines.push_back({frame.place(), text.substr(0, longestLine),
                             own == samplesByLine.end() ? 0 : own->second});
        }
    }
    return lines;
}

} // namespace

void describeSource(const Module& module, const FunctionCode& code,
                    std::span<const size_t> instructions, std::span<const int> samples,
                    Loop& loop) {
    std::vector<uint64_t> addresses;
    for (const size_t index : instructions) {
        addresses.push_back(code.instructions[index].address);
    }
    const auto stacks = sourcesOf(module, addresses);
    for (size_t i = 0; !samples.empty() && i < instructions.size(); ++i) {
        if (instructions.size() <= mostInstructions || samples[instructions[i]] > 0) {
            loop.instructions.push_back(
                {fmt::format("{:#x}", addresses[i]),
                 module.instructionSet()->text(module.bytesAt(addresses[i]), addresses[i]),
                 samples[instructions[i]], inliningText(stacks[i])});
        }
    }

    const size_t depth = sharedDepth(stacks);
    std::map<std::pair<uint64_t, std::string>, std::vector<size_t>> byScope;
    for (size_t i = 0; i < stacks.size(); ++i) {
        if (depth < stacks[i].size() && stacks[i][depth].line > 0) {
            byScope[{stacks[i][depth].scope, stacks[i][depth].file}].push_back(i);
        }
    }
    if (byScope.empty()) {
        return;
    }
    const auto& members = std::ranges::max_element(byScope, {}, [](auto& entry) {
                              return entry.second.size();
                          })->second;
    std::map<int, int> samplesByLine;
    for (const size_t i : members) {
        samplesByLine[stacks[i][depth].line] += samples.empty() ? 0 : samples[instructions[i]];
    }
    const SourceStack& stack = stacks[members.front()];
    SourceFrame first = stack[depth];
    first.line = samplesByLine.begin()->first;
    loop.source = first.place();
    if (samplesByLine.size() > 1) {
        loop.source += fmt::format("-{}", samplesByLine.rbegin()->first);
    }
    for (size_t at = depth; at > 0; --at) {
        loop.inlined += fmt::format("{}{} at {}", at == depth ? "" : ", in ", stack[at].function,
                                    stack[at - 1].place());
    }
    if (!samples.empty()) {
        loop.sourceLines = sourceLines(first, samplesByLine);
    }
}

} // namespace opscope
