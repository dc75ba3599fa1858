#include "collector/binary/x86/decoded.h"
#include "collector/binary/x86/x86.h"

#include <map>

namespace opscope::x86 {
namespace {

std::optional<ZydisMnemonic> packedMnemonic(const Decoded& decoded, bool isScalar) {
    static const auto byName = [] {
        std::map<std::string, ZydisMnemonic> all;
        for (int each = 0; each <= ZYDIS_MNEMONIC_MAX_VALUE; ++each) {
            const auto mnemonic = static_cast<ZydisMnemonic>(each);
            all[ZydisMnemonicGetString(mnemonic)] = mnemonic;
        }
        return all;
    }();
    std::string name = "v" + std::string(plainName(decoded.mnemonic));
    if (name.starts_with("vmov")) {
        name = "vmovups";
    } else if (isScalar) {
        name[name.size() - 2] = 'p';
    }
    const auto found = byName.find(name);
    return found == byName.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

int X86::vectorBits() const {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128;
#else
    return 128;
#endif
}

std::vector<uint8_t> X86::widened(Bytes instruction) const {
    const Decoded decoded(instruction);
    std::vector original(instruction.begin(), instruction.end());
    const Instruction described = decode(instruction, 0);
    const auto mnemonic = described.usesVectorRegisters && vectorBits() > 128
                              ? packedMnemonic(decoded, !described.isPacked)
                              : std::nullopt;
    if (!mnemonic) {
        return original;
    }
    const auto wide = vectorBits() == 512 ? ZYDIS_REGCLASS_ZMM : ZYDIS_REGCLASS_YMM;
    ZydisEncoderRequest request{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = *mnemonic};
    const auto add = [&](const ZydisDecodedOperand& from) {
        auto& to = request.operands[request.operand_count++];
        to.type = from.type;
        if (from.type == ZYDIS_OPERAND_TYPE_MEMORY) {
            to.mem = {from.mem.base, from.mem.index, from.mem.scale, from.mem.disp.value,
                      static_cast<ZyanU16>(vectorBits() / 8)};
        } else if (from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            to.imm.u = from.imm.value.u;
        } else {
            to.reg.value = vectorBitsOf(from) == 0
                               ? from.reg.value
                               : ZydisRegisterEncode(wide, ZydisRegisterGetId(from.reg.value));
        }
    };
    const auto& first = decoded.operands.front();
    add(first);
    if (wide == ZYDIS_REGCLASS_ZMM && decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX) {
        request.operands[request.operand_count++] = {.type = ZYDIS_OPERAND_TYPE_REGISTER,
                                                     .reg = {ZYDIS_REGISTER_K0}};
    }
    // SSE overwrites its first source, which AVX names a second time.
    if (decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && described.isArithmetic &&
        (first.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) {
        add(first);
    }
    for (const auto& operand : decoded.visible().subspan(1)) {
        if (request.operand_count == ZYDIS_ENCODER_MAX_OPERANDS) {
            return original;
        }
        add(operand);
    }
    std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> code{};
    ZyanUSize length = code.size();
    return ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, code.data(), &length))
               ? std::vector(code.begin(), code.begin() + length)
               : original;
}

} // namespace opscope::x86
