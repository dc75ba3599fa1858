#include "collector/sampling/block_counter.h"

#include "collector/sampling/agent/shared.h"

#include <algorithm>
#include <sys/stat.h>
#include <utility>

namespace opscope {
namespace {

using agent::CounterBoard;

/// The loader and the C library run before and beneath the agents, and compute next to nothing.
bool isCountable(const SampledFunction& function) {
    const std::string module = function.module->name();
    const FunctionCode& code = function.code;
    return code.isRegular && !function.module->hasTextRelocations() && !module.starts_with("ld-") &&
           !module.starts_with("libc.so") && !module.starts_with("libopscope-") &&
           (!code.loops.empty() || std::ranges::any_of(code.instructions, [](const auto& each) {
               return each.flop > 0 || each.multiplyAdds > 0;
           }));
}

/// So that no two threads' counters share a cache line, or its prefetched neighbour.
size_t roundedUp(size_t count) { return (count + 127) / 128 * 128; }

CounterBoard& boardOf(const AgentLink& link) {
    return *reinterpret_cast<CounterBoard*>(link.memory());
}

} // namespace

BlockCounter::BlockCounter(const ThreadTally& tally) {
    std::map<const Module*, std::vector<const SampledFunction*>> byModule;
    for (const auto& [function, samples] : tally.samplesByInstruction) {
        if (isCountable(*function)) {
            byModule[function->module].push_back(function);
        }
    }
    for (const auto& [module, functions] : byModule) {
        std::vector<const FunctionCode*> code(functions.size());
        std::ranges::transform(functions, code.begin(), [](auto* each) { return &each->code; });
        m_modules.push_back({module, functions, m_counters,
                             module->instructionSet()->counting(*module, code, m_counters)});
        m_counters += m_modules.back().code.counted.size();
    }
    if (!m_modules.empty()) {
        share();
    }
}

void BlockCounter::share() {
    size_t bytes = roundedUp(sizeof(CounterBoard));
    const auto reserve = [&](size_t count, size_t itemBytes) {
        return CounterBoard::Range{std::exchange(bytes, bytes + roundedUp(count * itemBytes)),
                                   count};
    };
    const auto patches = reserve(m_modules.size(), sizeof(CounterBoard::Patch));
    const auto counters = reserve(roundedUp(m_counters), sizeof(uint64_t) * CounterBoard::rows);
    size_t codeBytes = 0;
    for (const Patched& each : m_modules) {
        codeBytes += roundedUp(each.code.code.size()) +
                     roundedUp(std::span(each.code.references).size_bytes()) +
                     roundedUp(std::span(each.code.entries).size_bytes());
    }
    CounterBoard& board = boardOf(m_link.emplace(CounterBoard::variable, bytes + codeBytes));
    board.patches = patches;
    board.counters = counters;
    const auto copy = [&]<class Item>(const std::vector<Item>& items) {
        const auto range = reserve(items.size(), sizeof(Item));
        std::ranges::copy(items, board.at<Item>(range));
        return range;
    };
    for (auto* patch = board.at<CounterBoard::Patch>(patches); const Patched& each : m_modules) {
        struct stat status{};
        stat(each.module->path().c_str(), &status);
        new (patch++) CounterBoard::Patch{status.st_dev,
                                          status.st_ino,
                                          each.module->segments().front().address,
                                          copy(each.code.code),
                                          copy(each.code.references),
                                          copy(each.code.entries)};
    }
}

std::vector<std::string> BlockCounter::addedTo(std::vector<std::string> settings) const {
    return m_link->addedTo(std::move(settings));
}

std::span<uint64_t> BlockCounter::countersInUse() const {
    CounterBoard& board = boardOf(*m_link);
    return {board.at<uint64_t>(board.counters),
            std::min(board.rowsTaken.load(), CounterBoard::rows) * roundedUp(m_counters)};
}

void BlockCounter::reset() { std::ranges::fill(countersInUse(), 0); }

BlockCounts BlockCounter::counts(double evaluations) const {
    std::vector<uint64_t> sums(roundedUp(m_counters));
    for (size_t i = 0; const uint64_t count : countersInUse()) {
        sums[i++ % sums.size()] += count;
    }
    CounterBoard& board = boardOf(*m_link);
    BlockCounts counts;
    for (const auto* patch = board.at<CounterBoard::Patch>(board.patches);
         const Patched& each : m_modules) {
        if (!patch++->wasApplied) {
            continue;
        }
        // The counters come in the order of the functions.
        size_t counter = 0;
        for (const SampledFunction* function : each.functions) {
            const FunctionCode& code = function->code;
            auto& blocks = counts[function] = std::vector<double>(code.blocks.size());
            for (; counter < each.code.counted.size() && code.holds(each.code.counted[counter]);
                 ++counter) {
                // A stretch too short for a jump into its copy misses runs that the others see.
                double& count =
                    blocks[code.blockOf(code.instructionAt(each.code.counted[counter]))];
                count = std::max(count, static_cast<double>(sums[each.firstCounter + counter]) /
                                            evaluations);
            }
        }
    }
    return counts;
}

} // namespace opscope
