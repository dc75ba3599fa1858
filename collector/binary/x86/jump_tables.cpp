// A switch is `jmp [table + index*8]` in code with a fixed address. Elsewhere it is
// `movsxd offset, [table + index*4]; add offset, table; jmp offset`.

#include "collector/binary/module.h"
#include "collector/binary/x86/decoded.h"
#include "collector/binary/x86/x86.h"

#include <algorithm>
#include <ranges>

namespace opscope::x86 {
namespace {

constexpr size_t longestDispatch = 12; // instructions
constexpr size_t mostCases = 4096;

std::span<const Instruction> dispatchBefore(std::span<const Instruction> function, size_t index) {
    return function.first(index + 1).last(std::min(index + 1, longestDispatch));
}

/// From `cmp index, N; ja default`.
std::optional<size_t> caseCount(const Module& module, std::span<const Instruction> dispatch) {
    bool isGuarded = false;
    for (const Instruction& each : dispatch | std::views::reverse) {
        const Decoded decoded(module.bytesAt(each.address));
        isGuarded |= decoded.isValid && decoded.mnemonic == ZYDIS_MNEMONIC_JNBE;
        if (isGuarded && each.setsFlags) {
            const auto& limit = decoded.visible().back();
            const bool isBound = decoded.mnemonic == ZYDIS_MNEMONIC_CMP &&
                                 limit.type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                                 limit.imm.value.u < mostCases;
            return isBound ? std::optional(limit.imm.value.u + 1) : std::nullopt;
        }
    }
    return std::nullopt;
}

/// The constants that a register is given, the nearest before `index` first: the table's address is
/// often loaded ahead of a loop.
std::vector<uint64_t> constantsOf(int name, std::span<const Instruction> function, size_t index) {
    std::vector<uint64_t> constants;
    for (size_t back = 1; back < function.size(); ++back) {
        const Instruction& each = function[(index + function.size() - back) % function.size()];
        if (each.writes == 1U << name && each.result && each.result->first == noRegister &&
            each.result->second == noRegister) {
            constants.push_back(each.result->constant);
        }
    }
    return constants;
}

std::vector<uint64_t> readTable(const Module& module, std::span<const Instruction> function,
                                uint64_t table, int entryBytes, std::optional<size_t> count) {
    std::vector<uint64_t> targets;
    for (size_t i = 0; i < count.value_or(mostCases); ++i) {
        const uint64_t entry = table + i * entryBytes;
        const uint64_t target =
            entryBytes == 4 ? table + module.read<int32_t>(entry) : module.read<uint64_t>(entry);
        if (std::ranges::binary_search(function, target, {}, &Instruction::address)) {
            targets.push_back(target);
        } else if (!count) {
            break;
        } else if (module.functionAt(target) == nullptr) {
            // Only a case that was moved to the function's cold part may lie outside it.
            const bool isImpossibleCase = target == function.back().end();
            if (!isImpossibleCase) {
                return {};
            }
        }
    }
    return targets;
}

} // namespace

std::vector<uint64_t> X86::jumpTargets(const Module& module, std::span<const Instruction> function,
                                       size_t index) const {
    const auto dispatch = dispatchBefore(function, index);
    const auto load = std::find_if(dispatch.rbegin(), dispatch.rend(), [](const Instruction& each) {
        return each.memory && each.memory->loads && each.memory->address.second != noRegister &&
               !each.usesVectorRegisters && each.memory->bytes >= 4 &&
               each.memory->bytes == each.memory->address.secondScale;
    });
    if (load == dispatch.rend()) {
        return {};
    }
    const Sum& address = load->memory->address;
    const auto bases = address.first == noRegister ? std::vector<uint64_t>{0}
                                                   : constantsOf(address.first, function, index);
    for (const uint64_t base : bases) {
        auto targets = readTable(module, function, base + address.constant, load->memory->bytes,
                                 caseCount(module, dispatch));
        if (!targets.empty()) {
            return targets;
        }
    }
    return {};
}

} // namespace opscope::x86
