#include "kernels/cpu/instruction_sets.h"

#include "kernels/plugin/refusal.h"

#include <array>
#include <fstream>

namespace opscope::cpu {
namespace {

std::array<InstructionSet, 3> instructionSets() {
#ifdef __x86_64__
    // Every processor with AVX2 and FMA has F16C, for which older compilers have no name.
    const bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool hasAvx512 =
        hasAvx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
    return {{{"baseline", "SSE2", true, baseline::kernels},
             {"avx2", "SSE2 AVX AVX2 F16C FMA", hasAvx2, avx2::kernels},
             {"avx512", "SSE2 AVX AVX2 F16C FMA AVX512 AVX512_VNNI", hasAvx512, avx512::kernels}}};
#else
    return {{{"baseline", "", true, baseline::kernels}, {"avx2", ""}, {"avx512", ""}}};
#endif
}

} // namespace

InstructionSet chooseInstructionSet(std::string_view cap) {
    InstructionSet best{};
    for (const InstructionSet& set : instructionSets()) {
        best = set.isAvailable ? set : best;
        if (set.name == cap) {
            return best;
        }
    }
    if (!cap.empty()) {
        throw Refusal(OPSCOPE_BAD_BUILD, "OPSCOPE_CPU_ISA must be baseline, avx2 or avx512, not '" +
                                             std::string(cap) + "'");
    }
    return best;
}

std::string processorName() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);) {
        if (const size_t colon = line.find(": ");
            line.starts_with("model name") && colon != std::string::npos) {
            return line.substr(colon + 2);
        }
    }
    return "CPU";
}

} // namespace opscope::cpu
