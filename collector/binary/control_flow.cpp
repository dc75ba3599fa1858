#include "collector/binary/control_flow.h"

#include <algorithm>
#include <array>
#include <utility>

namespace opscope {
namespace {

std::vector<Instruction> decodeAll(const Module& module, uint64_t start, uint64_t end) {
    std::vector<Instruction> instructions;
    const Bytes bytes = module.bytesAt(start).first(end - start);
    for (uint64_t at = start; at < end; at = instructions.back().end()) {
        instructions.push_back(module.instructionSet()->decode(bytes.subspan(at - start), at));
    }
    return instructions;
}

bool isKnownNotToReturn(const char* symbol) {
    constexpr std::array<std::string_view, 17> names{"abort",
                                                     "exit",
                                                     "_exit",
                                                     "_Exit",
                                                     "ggml_abort",
                                                     "__assert_fail",
                                                     "__cxa_throw",
                                                     "__cxa_rethrow",
                                                     "_Unwind_Resume",
                                                     "longjmp",
                                                     "siglongjmp",
                                                     "__longjmp_chk",
                                                     "pthread_exit",
                                                     "__stack_chk_fail",
                                                     "__chk_fail",
                                                     "_ZSt9terminatev",
                                                     "__cxa_throw_bad_array_new_length"};
    const std::string_view name = symbol == nullptr ? "" : symbol;
    return std::ranges::find(names, name) != names.end() ||
           (name.starts_with("_ZSt") && name.find("__throw_") != std::string_view::npos);
}

bool importNeverReturns(const Module& module, const Instruction& through) {
    return through.memory && isKnownNotToReturn(module.importAt(through.memory->address.constant));
}

/// Compilers put any block after such a call, and taking that for its successor would invent loops.
bool neverReturns(const Module& module, const Instruction& call) {
    constexpr size_t stubBytes = 16;
    constexpr size_t longestWrapper = 512;
    if (call.target == 0 || module.bytesAt(call.target).size() < stubBytes) {
        return importNeverReturns(module, call);
    }
    const auto stub = decodeAll(module, call.target, call.target + stubBytes);
    if (importNeverReturns(module, stub[stub[0].flow == Flow::Next ? 1 : 0])) {
        return true;
    }
    const Function* callee = module.functionAt(call.target);
    if (callee == nullptr || callee->start != call.target) {
        return false;
    }
    return isKnownNotToReturn(callee->symbol) ||
           (callee->end - callee->start <= longestWrapper &&
            std::ranges::none_of(
                decodeAll(module, callee->start, callee->end), [&](const Instruction& each) {
                    const bool jumps = each.flow == Flow::Jump || each.flow == Flow::Branch;
                    return each.flow == Flow::Leave || each.flow == Flow::ComputedJump ||
                           (jumps && module.functionAt(each.target) != callee);
                }));
}

/// For each instruction that ends a block, the instructions that can follow it.
std::map<size_t, std::vector<size_t>> exitsOf(const Module& module, FunctionCode& code) {
    std::map<size_t, std::vector<size_t>> exits;
    std::map<uint64_t, bool> endsByCallee;
    for (size_t i = 0; i < code.instructions.size(); ++i) {
        const Instruction& each = code.instructions[i];
        std::vector<uint64_t> targets;
        if (each.flow == Flow::Call) {
            const uint64_t callee = each.memory ? each.memory->address.constant : each.target;
            if (!endsByCallee.contains(callee)) {
                endsByCallee[callee] = neverReturns(module, each);
            }
            if (!endsByCallee[callee]) {
                continue;
            }
        } else if (each.flow == Flow::Next) {
            continue;
        } else if (each.flow == Flow::Branch) {
            targets = {each.target, each.end()};
        } else if (each.flow == Flow::Jump) {
            targets = {each.target};
        } else if (each.flow == Flow::ComputedJump) {
            targets = module.instructionSet()->jumpTargets(module, code.instructions, i);
            code.hasUnknownJumps |= targets.empty();
        }
        auto& followers = exits[i];
        for (const uint64_t target : targets) {
            if (code.holds(target)) {
                followers.push_back(code.instructionAt(target));
                code.isRegular &= code.instructions[followers.back()].address == target;
            }
        }
    }
    return exits;
}

void markReachable(FunctionCode& code, size_t from) {
    for (std::vector open{from}; !open.empty();) {
        BasicBlock& block = code.blocks[open.back()];
        open.pop_back();
        if (!std::exchange(block.isReachable, true)) {
            open.insert(open.end(), block.successors.begin(), block.successors.end());
        }
    }
}

/// A jump whose targets are unknown must lead to the blocks that nothing else leads to.
void guessUnknownJumps(FunctionCode& code) {
    std::vector<size_t> orphans;
    for (size_t i = 0; i < code.blocks.size(); ++i) {
        if (!code.blocks[i].isReachable &&
            !std::ranges::all_of(code.instructionsOf(code.blocks[i]), &Instruction::isPadding)) {
            orphans.push_back(i);
            markReachable(code, i);
        }
    }
    for (BasicBlock& block : code.blocks) {
        if (code.instructions[block.end - 1].flow == Flow::ComputedJump &&
            block.successors.empty()) {
            block.successors = orphans;
        }
    }
}

} // namespace

bool FunctionCode::holds(uint64_t address) const {
    return !instructions.empty() && address >= instructions.front().address &&
           address < instructions.back().end();
}

size_t FunctionCode::instructionAt(uint64_t address) const {
    return std::ranges::upper_bound(instructions, address, {}, &Instruction::address) -
           instructions.begin() - 1;
}

size_t FunctionCode::blockOf(size_t instruction) const {
    return std::ranges::upper_bound(blocks, instruction, {}, &BasicBlock::end) - blocks.begin();
}

std::span<const Instruction> FunctionCode::instructionsOf(const BasicBlock& block) const {
    return std::span(instructions).subspan(block.first, block.end - block.first);
}

std::vector<size_t> FunctionCode::ownInstructions(int loop) const {
    std::vector<size_t> own;
    const auto add = [&](const BasicBlock& block) {
        for (size_t i = block.first; block.loop == loop && i < block.end; ++i) {
            own.push_back(i);
        }
    };
    if (loop == noLoop) {
        std::ranges::for_each(blocks, add);
    } else {
        std::ranges::for_each(loops[loop].blocks, add,
                              [&](size_t i) -> auto& { return blocks[i]; });
    }
    return own;
}

FunctionCode analyseFunction(const Module& module, const Function& function) {
    if (module.instructionSet() == nullptr) {
        return {};
    }
    FunctionCode code{decodeAll(module, function.start, function.end)};
    const auto exits = exitsOf(module, code);
    std::vector<bool> startsBlock(code.instructions.size() + 1);
    startsBlock.back() = true;
    for (const auto& [last, followers] : exits) {
        startsBlock[last + 1] = true;
        for (const size_t follower : followers) {
            startsBlock[follower] = true;
        }
    }
    for (size_t first = 0, end = 1; end < startsBlock.size(); ++end) {
        if (startsBlock[end]) {
            code.blocks.push_back({std::exchange(first, end), end});
        }
    }
    for (size_t i = 0; i < code.blocks.size(); ++i) {
        BasicBlock& block = code.blocks[i];
        if (const auto exit = exits.find(block.end - 1); exit != exits.end()) {
            for (const size_t follower : exit->second) {
                block.successors.push_back(code.blockOf(follower));
            }
        } else if (i + 1 < code.blocks.size()) {
            block.successors = {i + 1};
        }
    }
    markReachable(code, 0);
    if (code.hasUnknownJumps) {
        guessUnknownJumps(code);
    }
    findLoops(code);
    return code;
}

} // namespace opscope
