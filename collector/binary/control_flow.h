#pragma once

// A function's basic blocks and loops, from its machine code.

#include "collector/binary/module.h"

namespace opscope {

constexpr int noLoop = -1;

struct BasicBlock {
    size_t first = 0; ///< Into the function's instructions.
    size_t end = 0;
    std::vector<size_t> successors;
    bool isReachable = false; ///< From the function's start, by the jumps that are known.
    int loop = noLoop;        ///< The innermost that holds it.
};

struct CodeLoop {
    int parent = noLoop;
    bool hasChild = false;
    size_t header = 0;
    std::vector<size_t> blocks; ///< Ascending, with those of nested loops.

    /// Single, Innermost, InBetween or Outermost.
    const char* level() const;
};

struct FunctionCode {
    std::vector<Instruction> instructions; ///< Empty on a processor that is not known.
    std::vector<BasicBlock> blocks;
    std::vector<CodeLoop> loops; ///< Each after the loop around it.
    bool hasUnknownJumps = false;
    /// False where a jump leads into the middle of an instruction, as when data lies in the code.
    bool isRegular = true;

    bool holds(uint64_t address) const;
    /// For an address that it holds.
    size_t instructionAt(uint64_t address) const;
    size_t blockOf(size_t instruction) const;
    std::span<const Instruction> instructionsOf(const BasicBlock& block) const;
    /// The instructions of a loop that are in no nested one; for noLoop, those outside all loops.
    std::vector<size_t> ownInstructions(int loop) const;
};

FunctionCode analyseFunction(const Module& module, const Function& function);

/// Sets the loops, and each block's innermost one.
void findLoops(FunctionCode& code);

} // namespace opscope
