// What an instruction computes follows from its name: an operation, then packed or scalar, then the
// precision.

#include "collector/binary/x86/decoded.h"

#include <algorithm>

namespace opscope::x86 {
namespace {

struct Operation {
    int elementBits = 32;
    int flopPerElement = 0;
    int bitsPerMultiplyAdd = 0; ///< 0 unless it multiplies integers.
    bool isScalar = false;
    bool isMove = false;
};

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

Operation integerOperation(std::string_view name) {
    return {.bitsPerMultiplyAdd = startsWithAny(name, {"pmaddubsw", "pdpb"})                    ? 8
                                  : startsWithAny(name, {"pmaddwd", "pdpw", "pmullw", "pmulh"}) ? 16
                                  : name == "pmulld"                                            ? 32
                                  : startsWithAny(name, {"pmul", "pmadd52"})                    ? 64
                                                                                                : 0,
            .isScalar = startsWithAny(name, {"pinsr", "pextr"}),
            .isMove = name.starts_with("pbroadcast")};
}

Operation operationOf(std::string_view name) {
    if (name.starts_with('p')) {
        return integerOperation(name);
    }
    Operation operation{.isMove = startsWithAny(name, {"mov", "broadcast", "lddqu"})};
    const size_t source = name.starts_with("cvt") ? name.find('2') : name.size();
    const auto type = source >= 2 && source <= name.size() ? name.substr(source - 2, 2) : "";
    operation.elementBits = type.ends_with('d') ? 64 : type.ends_with('h') ? 16 : 32;
    operation.isScalar = type.starts_with('s') && !name.starts_with("broadcast");
    if (name == "movd" || name == "movq" || name == "insertps" || name == "extractps") {
        operation.isScalar = true;
        operation.elementBits = name == "movq" ? 64 : 32;
    }
    operation.flopPerElement =
        name == "dpbf16ps"                                                  ? 4
        : startsWithAny(name, {"fmadd", "fmsub", "fnmadd", "fnmsub", "dp"}) ? 2
        : startsWithAny(name, {"add", "sub", "mul", "div", "sqrt", "min", "max", "hadd", "hsub",
                               "rcp", "rsqrt", "scalef"})
            ? 1
            : 0;
    return operation;
}

const Operation& operationOf(ZydisMnemonic mnemonic) {
    static const auto operations = [] {
        std::vector<Operation> all;
        for (int each = 0; each <= ZYDIS_MNEMONIC_MAX_VALUE; ++each) {
            all.push_back(operationOf(plainName(static_cast<ZydisMnemonic>(each))));
        }
        return all;
    }();
    return operations[mnemonic];
}

/// A tile's shape is set at run time. Kernels use whole tiles: 16 rows of 64 bytes.
void describeTileWork(std::string_view name, Instruction& instruction) {
    constexpr int results = 16 * 16;
    if (name == "tdpbf16ps") {
        instruction.flop = 2 * results * 32;
    } else if (name.starts_with("tdpb")) {
        instruction.multiplyAdds = results * 64;
    }
    instruction.bits = 512;
    instruction.usesVectorRegisters = instruction.isPacked = true;
}

} // namespace

void describeWork(const Decoded& decoded, Instruction& instruction) {
    const auto name = plainName(decoded.mnemonic);
    if (decoded.meta.category == ZYDIS_CATEGORY_AMX_TILE) {
        return describeTileWork(name, instruction);
    }
    int widest = 0;
    for (const auto& operand : decoded.visible()) {
        widest = std::max(widest, vectorBitsOf(operand));
    }
    if (widest == 0) {
        instruction.flop = startsWithAny(name, {"fadd", "fsub", "fmul", "fdiv", "fsqrt"}) ? 1 : 0;
        instruction.bits = decoded.operand_width;
        instruction.multipliesIntegers = name == "imul" || name == "mul" || name == "mulx";
        return;
    }
    const Operation& operation = operationOf(decoded.mnemonic);
    const auto last = decoded.visible().last(std::min<size_t>(2, decoded.visible().size()));
    const bool isZeroing = name.find("xor") != std::string_view::npos &&
                           vectorBitsOf(last.back()) > 0 &&
                           last.front().reg.value == last.back().reg.value;
    instruction.usesVectorRegisters = true;
    if (isZeroing || (operation.isMove && !instruction.memory)) {
        return;
    }
    instruction.isPacked = !operation.isScalar;
    instruction.isArithmetic = !operation.isMove;
    instruction.bits = operation.isScalar ? operation.elementBits : widest;
    instruction.flop = operation.flopPerElement * instruction.bits / operation.elementBits;
    if (operation.bitsPerMultiplyAdd > 0) {
        instruction.multiplyAdds = widest / operation.bitsPerMultiplyAdd;
    }
}

} // namespace opscope::x86
