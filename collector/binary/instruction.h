#pragma once

// What the analysis knows of an instruction, whatever the processor.

#include <cstdint>
#include <optional>

namespace opscope {

enum class Flow : uint8_t {
    Next,
    Call,
    Jump,
    Branch,       ///< To its target or to the next instruction.
    ComputedJump, ///< Through a register or a table.
    Leave,        ///< A return, or a jump through a pointer to another function.
    Stop,         ///< A trap, or bytes that are no instruction.
};

constexpr int noRegister = -1;
constexpr int mostRegisters = 32;

/// first × firstScale + second × secondScale + constant, over integer registers.
struct Sum {
    int first = noRegister;
    int second = noRegister;
    int64_t firstScale = 1;
    int64_t secondScale = 1;
    int64_t constant = 0;
};

struct MemoryAccess {
    Sum address;
    int bytes = 0;
    bool loads = false;
    bool stores = false;
    bool gathers = false; ///< A vector of indices adds to the address.
};

struct Instruction {
    uint64_t address = 0;
    uint8_t length = 1;
    Flow flow = Flow::Next;
    uint64_t target = 0; ///< Of a direct call, jump or branch.

    std::optional<MemoryAccess> memory;
    /// A bit per integer register. Those that only form an address are not among the reads.
    uint32_t reads = 0;
    uint32_t writes = 0;
    std::optional<Sum> result; ///< What it writes to its one register, where that is so simple.

    int flop = 0;
    int multiplyAdds = 0; ///< Of integers, in vector or tile registers.
    /// How much data it works on; 0 for what vectorising would not widen, such as a copy.
    int bits = 0;
    bool usesVectorRegisters = false;
    bool isPacked = false;
    bool isArithmetic = false; ///< In vector registers, and more than a load or a store.
    bool multipliesIntegers = false;
    bool setsFlags = false; ///< All that a branch could test, without reading any.
    bool isPadding = false;
    bool isSpinHint = false;
    bool callsKernel = false;

    uint64_t end() const { return address + length; }
};

} // namespace opscope
