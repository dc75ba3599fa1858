#pragma once

#include "collector/binary/instruction_set.h"

namespace opscope::x86 {

class X86 final : public InstructionSet {
public:
    Instruction decode(Bytes bytes, uint64_t address) const override;
    std::string text(Bytes bytes, uint64_t address) const override;
    std::vector<uint64_t> jumpTargets(const Module& module, std::span<const Instruction> function,
                                      size_t index) const override;
    bool waitsInKernel(std::span<const Instruction> function) const override;
    int vectorBits() const override;
    std::vector<uint8_t> widened(Bytes instruction) const override;
    CountingCode counting(const Module& module, std::span<const FunctionCode* const> functions,
                          size_t firstCounter) const override;
};

} // namespace opscope::x86
