#include "collector/binary/loop_metrics.h"

#include "collector/binary/pipeline_model.h"

#include <algorithm>
#include <numeric>

namespace opscope {
namespace {

/// 0 for an instruction that has no packed form.
int packableBits(const FunctionCode& code, const BodyInstruction& each) {
    const Instruction& instruction = code.instructions[each.index];
    return instruction.usesVectorRegisters || each.worksOnData ? instruction.bits : 0;
}

/// Rewrites of a loop's body, for the pipeline model to time.
class WhatIf {
public:
    WhatIf(const Module& module, const FunctionCode& code, const DataFlow& flow)
        : m_module(module), m_code(code), m_body(flow.body) {}

    std::optional<double> asItIs() const {
        return cyclesOf(1, [](const BodyInstruction&) { return Treatment{}; });
    }

    /// The last branch and what it tests stay.
    std::optional<double> withoutScalarIntegers() const {
        const auto test = std::find_if(m_body.rbegin(), m_body.rend(), [&](const auto& each) {
            return instructionOf(each).setsFlags;
        });
        return cyclesOf(1, [&](const BodyInstruction& each) {
            const Instruction& instruction = instructionOf(each);
            const bool isControl =
                &each == &m_body.back() || (test != m_body.rend() && &each == &*test);
            return Treatment{.isDropped = !isControl && !instruction.usesVectorRegisters &&
                                          instruction.flop == 0};
        });
    }

    std::optional<double> withVectorArithmetic() const {
        const bool hasFlop = std::ranges::any_of(
            m_body, [&](const BodyInstruction& each) { return instructionOf(each).flop > 0; });
        return cyclesOf(mostLanes(), [&](const BodyInstruction& each) {
            return Treatment{hasFlop && instructionOf(each).flop > 0 ? lanesOf(each) : 1};
        });
    }

    /// Counters and addresses then advance once for all lanes.
    std::optional<double> fullyVectorised() const {
        const int most = mostLanes();
        return cyclesOf(most, [&](const BodyInstruction& each) {
            return Treatment{packableBits(m_code, each) > 0 ? lanesOf(each) : most};
        });
    }

private:
    struct Treatment {
        int lanes = 1; ///< One copy of the instruction does this many iterations' work.
        bool isDropped = false;
    };

    const Instruction& instructionOf(const BodyInstruction& each) const {
        return m_code.instructions[each.index];
    }

    int lanesOf(const BodyInstruction& each) const {
        constexpr int narrowestLane = 32;
        const int bits = packableBits(m_code, each);
        return bits == 0 ? 1
                         : std::max(1, m_module.instructionSet()->vectorBits() /
                                           std::max(bits, narrowestLane));
    }

    int mostLanes() const {
        int most = 1;
        for (const BodyInstruction& each : m_body) {
            most = std::max(most, lanesOf(each));
        }
        return most;
    }

    /// Per original iteration, of `iterations` of them merged into one.
    template <class Treat>
    std::optional<double> cyclesOf(int iterations, Treat treat) const {
        std::vector<uint8_t> bytes;
        for (int iteration = 0; iteration < iterations; ++iteration) {
            for (const BodyInstruction& each : m_body) {
                const Treatment treatment = treat(each);
                if (treatment.isDropped || iteration % treatment.lanes != 0) {
                    continue;
                }
                const Instruction& instruction = instructionOf(each);
                const Bytes own = m_module.bytesAt(instruction.address).first(instruction.length);
                const auto copy = treatment.lanes > 1 && lanesOf(each) > 1
                                      ? m_module.instructionSet()->widened(own)
                                      : std::vector(own.begin(), own.end());
                bytes.insert(bytes.end(), copy.begin(), copy.end());
            }
        }
        const auto cycles = modelledCycles(bytes);
        return cycles ? std::optional(*cycles / iterations) : std::nullopt;
    }

    const Module& m_module;
    const FunctionCode& m_code;
    const std::vector<BodyInstruction>& m_body;
};

} // namespace

void describeBody(const Module& module, const FunctionCode& code, const DataFlow& flow,
                  Loop& loop) {
    const int machineBits = module.instructionSet()->vectorBits();
    double packable = 0;
    double packed = 0;
    double usedBits = 0;
    for (const BodyInstruction& each : flow.body) {
        const int bits = std::min(packableBits(code, each), machineBits);
        packable += bits > 0 ? 1 : 0;
        usedBits += bits;
        if (code.instructions[each.index].isPacked) {
            ++packed;
            loop.vectorBits = std::max(loop.vectorBits.value_or(0), bits);
        }
    }
    if (packable > 0) {
        loop.vectorizationRatio = 100 * packed / packable;
        loop.vectorLengthUse = 100 * usedBits / packable / machineBits;
        loop.machineVectorBits = machineBits;
    }
    // In the order of Stride.
    constexpr std::array columns{&Loop::stride0, &Loop::stride1, &Loop::strideN,
                                 &Loop::strideUnknown, &Loop::strideIndirect};
    constexpr std::array scores{100.0, 100.0, 75.0, 50.0, 0.0};
    for (size_t i = 0; i < columns.size(); ++i) {
        loop.*columns[i] = flow.streams[i];
    }
    if (const int streams = std::reduce(flow.streams.begin(), flow.streams.end()); streams > 0) {
        loop.arrayAccessEfficiency =
            std::inner_product(scores.begin(), scores.end(), flow.streams.begin(), 0.0) / streams;
    }
}

std::optional<double> modelBody(const Module& module, const FunctionCode& code,
                                const DataFlow& flow, Loop& loop) {
    constexpr size_t longestBody = 4000;
    const bool calls = std::ranges::any_of(flow.body, [&](const BodyInstruction& each) {
        return code.instructions[each.index].flow == Flow::Call ||
               code.instructions[each.index].callsKernel;
    });
    const WhatIf whatIf(module, code, flow);
    const auto cycles = calls || flow.body.size() > longestBody ? std::nullopt : whatIf.asItIs();
    if (cycles) {
        const auto speedup = [&](std::optional<double> changed) {
            return changed ? std::optional(std::max(1.0, *cycles / *changed)) : std::nullopt;
        };
        loop.speedupIfNoScalarInteger = speedup(whatIf.withoutScalarIntegers());
        loop.speedupIfFpVectorized = speedup(whatIf.withVectorArithmetic());
        loop.speedupIfFullyVectorized = speedup(whatIf.fullyVectorised());
    }
    return cycles;
}

bool isSpinLoop(const FunctionCode& code, int loop) {
    constexpr size_t longestSpin = 40;
    bool hints = false;
    bool polls = false;
    bool progresses = code.loops[loop].hasChild;
    uint32_t set = 0;
    uint32_t carried = 0;
    const auto own = code.ownInstructions(loop);
    if (own.size() > longestSpin) {
        return false;
    }
    for (const BodyInstruction& traced : traceLoop(code, loop, own).body) {
        const Instruction& each = code.instructions[traced.index];
        if (each.usesVectorRegisters || each.flop > 0) {
            return false;
        }
        hints |= each.isSpinHint;
        polls |= each.memory.has_value();
        carried |= each.reads & ~set;
        set |= each.writes;
        progresses |=
            traced.movesAddress || each.flow == Flow::Call || (each.memory && each.memory->stores);
    }
    return hints || (polls && !progresses && (carried & set) == 0);
}

} // namespace opscope
