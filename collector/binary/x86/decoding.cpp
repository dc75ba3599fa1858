#include "collector/binary/x86/decoded.h"
#include "collector/binary/x86/x86.h"

#include <algorithm>

namespace opscope::x86 {
namespace {

/// rax, rcx, rdx, rsi, rdi and r8 to r11, by Zydis's numbers.
constexpr uint32_t lostInCalls = 0b1111'1100'0111;

int integerRegister(ZydisRegister name) {
    const auto whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX
                                                                      : noRegister;
}

int integerRegister(const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? integerRegister(operand.reg.value)
                                                       : noRegister;
}

Sum addressOf(const ZydisDecodedOperand& operand, uint64_t end) {
    const auto& memory = operand.mem;
    const uint64_t origin = memory.base == ZYDIS_REGISTER_RIP ? end : 0;
    return {integerRegister(memory.base), integerRegister(memory.index), 1, memory.scale,
            static_cast<int64_t>(origin + memory.disp.value)};
}

Flow flowOf(const Decoded& decoded) {
    const auto& operand = decoded.operands.front();
    switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return Flow::Call;
    case ZYDIS_CATEGORY_RET:
        return Flow::Leave;
    case ZYDIS_CATEGORY_COND_BR:
        return decoded.operand_count_visible > 0 ? Flow::Branch : Flow::Next;
    case ZYDIS_CATEGORY_UNCOND_BR:
        if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            return operand.imm.is_relative != 0 ? Flow::Jump : Flow::Next;
        }
        return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP
                   ? Flow::Leave
                   : Flow::ComputedJump;
    default:
        return decoded.mnemonic == ZYDIS_MNEMONIC_UD2 || decoded.mnemonic == ZYDIS_MNEMONIC_HLT ||
                       decoded.mnemonic == ZYDIS_MNEMONIC_INT3
                   ? Flow::Stop
                   : Flow::Next;
    }
}

std::optional<Sum> resultOf(const Decoded& decoded, uint64_t end) {
    const auto operands = decoded.visible();
    const int self = operands.empty() ? noRegister : integerRegister(operands.front());
    if (self == noRegister || operands.front().size < 32) {
        return std::nullopt;
    }
    const auto& last = operands.back();
    const int other = integerRegister(last);
    const bool isImmediate = last.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    const int64_t value = isImmediate ? last.imm.value.s : 0;
    const auto when = [](bool holds, Sum sum) { return holds ? std::optional(sum) : std::nullopt; };
    const bool isPlain = isImmediate || other != noRegister;
    switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        return addressOf(last, end);
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
        return when(isPlain, {.first = other, .constant = value});
    case ZYDIS_MNEMONIC_ADD:
        return when(isPlain, {self, other, 1, 1, value});
    case ZYDIS_MNEMONIC_SUB:
        return when(isPlain, {self, other, 1, -1, -value});
    case ZYDIS_MNEMONIC_INC:
        return Sum{.first = self, .constant = 1};
    case ZYDIS_MNEMONIC_DEC:
        return Sum{.first = self, .constant = -1};
    case ZYDIS_MNEMONIC_XOR:
        return when(other == self, {});
    case ZYDIS_MNEMONIC_SHL:
        return when(isImmediate, {.first = self, .firstScale = int64_t{1} << (value & 31)});
    case ZYDIS_MNEMONIC_IMUL: {
        const int factor = isImmediate ? integerRegister(operands[1]) : noRegister;
        return when(factor != noRegister, {.first = factor, .firstScale = value});
    }
    default:
        return std::nullopt;
    }
}

bool setsFlags(ZydisMnemonic mnemonic) {
    constexpr std::array setters{ZYDIS_MNEMONIC_ADD,    ZYDIS_MNEMONIC_SUB,     ZYDIS_MNEMONIC_CMP,
                                 ZYDIS_MNEMONIC_TEST,   ZYDIS_MNEMONIC_AND,     ZYDIS_MNEMONIC_OR,
                                 ZYDIS_MNEMONIC_XOR,    ZYDIS_MNEMONIC_INC,     ZYDIS_MNEMONIC_DEC,
                                 ZYDIS_MNEMONIC_COMISS, ZYDIS_MNEMONIC_VCOMISS, ZYDIS_MNEMONIC_NEG};
    return std::ranges::find(setters, mnemonic) != setters.end();
}

void describeOperands(const Decoded& decoded, Instruction& instruction) {
    for (const auto& operand : decoded.all()) {
        const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        if (const int name = integerRegister(operand); name != noRegister) {
            instruction.reads |= reads ? 1U << name : 0;
            instruction.writes |= writes ? 1U << name : 0;
        } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
            instruction.target = instruction.end() + operand.imm.value.s;
        } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && (reads || writes) &&
                   operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                   decoded.meta.category != ZYDIS_CATEGORY_PREFETCH) {
            instruction.memory = {addressOf(operand, instruction.end()), operand.size / 8, reads,
                                  writes, operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB};
        }
    }
    if (instruction.flow == Flow::Call) {
        instruction.writes = lostInCalls;
    }
}

} // namespace

Instruction X86::decode(Bytes bytes, uint64_t address) const {
    const Decoded decoded(bytes);
    if (!decoded.isValid) {
        return {.address = address, .flow = Flow::Stop};
    }
    Instruction instruction{.address = address, .length = decoded.length, .flow = flowOf(decoded)};
    instruction.isPadding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
    if (instruction.isPadding) {
        return instruction;
    }
    describeOperands(decoded, instruction);
    describeWork(decoded, instruction);
    instruction.result = resultOf(decoded, instruction.end());
    instruction.setsFlags = setsFlags(decoded.mnemonic);
    instruction.isSpinHint = decoded.mnemonic == ZYDIS_MNEMONIC_PAUSE;
    instruction.callsKernel = decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    return instruction;
}

std::string X86::text(Bytes bytes, uint64_t address) const {
    const Decoded decoded(bytes);
    if (!decoded.isValid) {
        return "(not an instruction)";
    }
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    std::array<char, 160> line{};
    ZydisFormatterFormatInstruction(&formatter, &decoded, decoded.operands.data(),
                                    decoded.operand_count_visible, line.data(), line.size(),
                                    address, nullptr);
    return line.data();
}

bool X86::waitsInKernel(std::span<const Instruction> function) const {
    constexpr int64_t futexCall = 202;
    constexpr int64_t yieldCall = 24;
    constexpr uint32_t rax = 1;
    return std::ranges::any_of(function, &Instruction::callsKernel) &&
           std::ranges::any_of(function, [](const Instruction& each) {
               return each.result && each.result->first == noRegister &&
                      (each.result->constant == futexCall ||
                       (each.result->constant == yieldCall && each.writes == rax));
           });
}

} // namespace opscope::x86
