#pragma once

#include "collector/binary/instruction_set.h"

#include <Zydis/Zydis.h>
#include <array>
#include <string_view>

namespace opscope::x86 {

/// An instruction as Zydis sees it.
struct Decoded : ZydisDecodedInstruction {
    explicit Decoded(Bytes bytes) {
        ZydisDecoder decoder;
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        isValid = ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), this, operands.data()));
    }

    std::span<const ZydisDecodedOperand> all() const { return {operands.data(), operand_count}; }
    std::span<const ZydisDecodedOperand> visible() const {
        return all().first(operand_count_visible);
    }

    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    bool isValid;
};

/// 0 for any operand but a vector register.
inline int vectorBitsOf(const ZydisDecodedOperand& operand) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) {
        return 0;
    }
    const auto kind = ZydisRegisterGetClass(operand.reg.value);
    return kind == ZYDIS_REGCLASS_XMM   ? 128
           : kind == ZYDIS_REGCLASS_YMM ? 256
           : kind == ZYDIS_REGCLASS_ZMM ? 512
                                        : 0;
}

/// Its name without the `v` of AVX.
inline std::string_view plainName(ZydisMnemonic mnemonic) {
    const std::string_view name = ZydisMnemonicGetString(mnemonic);
    return name.substr(name.starts_with('v') ? 1 : 0);
}

/// Fills in the arithmetic that the instruction does, and on how many bits.
void describeWork(const Decoded& decoded, Instruction& instruction);

} // namespace opscope::x86
