#pragma once

// All that depends on the processor. To add one, implement this and list it in instructionSetFor().

#include "collector/binary/instruction.h"

#include <span>
#include <string>
#include <vector>

namespace opscope {

class Module;
struct FunctionCode;

using Bytes = std::span<const uint8_t>;

/// Copies of a module's functions that count how often each stretch of them runs.
struct CountingCode {
    /// A jump to `offset` in the code overwrites the module at `address`.
    struct Entry {
        uint64_t address = 0;
        uint64_t offset = 0;
    };
    std::vector<uint8_t> code;
    /// The offsets of the 32-bit distances to the module, as if both lay at address 0.
    std::vector<uint64_t> references;
    std::vector<Entry> entries;
    std::vector<uint64_t> counted; ///< Per counter, the address of an instruction that it counts.
};

class InstructionSet {
public:
    virtual ~InstructionSet() = default;

    /// `bytes` start with the instruction, and are not empty.
    virtual Instruction decode(Bytes bytes, uint64_t address) const = 0;
    virtual std::string text(Bytes bytes, uint64_t address) const = 0;
    /// Where the computed jump at `index` of a function can lead; empty if that cannot be told.
    virtual std::vector<uint64_t> jumpTargets(const Module& module,
                                              std::span<const Instruction> function,
                                              size_t index) const = 0;
    /// Whether the function asks the kernel to let it wait.
    virtual bool waitsInKernel(std::span<const Instruction> function) const = 0;

    /// The widest vectors of this machine.
    virtual int vectorBits() const = 0;
    /// The same operation on the widest vectors or, if there is none, the instruction itself.
    virtual std::vector<uint8_t> widened(Bytes instruction) const = 0;

    virtual CountingCode counting(const Module& module,
                                  std::span<const FunctionCode* const> functions,
                                  size_t firstCounter) const = 0;
};

/// By ELF's number for the processor. Null for one that is not known.
const InstructionSet* instructionSetFor(int machine);

} // namespace opscope
