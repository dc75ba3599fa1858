#include "collector/sampling/work.h"

#include "collector/binary/data_flow.h"

#include <algorithm>

namespace opscope {
namespace {

/// Of a loop's samples or, if it has none, of its function's.
double selectedShare(const ThreadTally& tally, const SampledFunction& function, int loop) {
    const auto shareOf = [&](int first, int last) {
        double in = 0;
        double out = 0;
        for (RowKey key{Activity::Work, &function, first}; key.loop <= last; ++key.loop) {
            in += tally.rows.contains(key) ? tally.rows.at(key).samples : 0;
            out += tally.samplesLeftOut.contains(key) ? tally.samplesLeftOut.at(key) : 0;
        }
        return in + out > 0 ? std::optional(in / (in + out)) : std::nullopt;
    };
    const auto own = tally.samplesLeftOut.empty() ? 1.0 : shareOf(loop, loop);
    return own ? *own : shareOf(noLoop, static_cast<int>(function.code.loops.size())).value_or(0);
}

} // namespace

std::optional<CountedWork> workOf(const ThreadTally& tally, const SampledFunction& function,
                                  int loop) {
    const auto counts = tally.counts.find(&function);
    if (counts == tally.counts.end()) {
        return std::nullopt;
    }
    const FunctionCode& code = function.code;
    const auto own = code.ownInstructions(loop);
    std::vector<BodyInstruction> body(own.size());
    if (loop == noLoop) {
        std::ranges::transform(own, body.begin(), [](size_t i) { return BodyInstruction{i}; });
    } else {
        body = traceLoop(code, loop, own).body;
    }
    const double share = selectedShare(tally, function, loop);
    CountedWork work;
    for (const BodyInstruction& each : body) {
        const Instruction& instruction = code.instructions[each.index];
        const double runs = counts->second[code.blockOf(each.index)] * share;
        const bool multipliesData = each.worksOnData && instruction.multipliesIntegers;
        work.flop += runs * instruction.flop;
        work.multiplyAdds += runs * (multipliesData ? 1 : instruction.multiplyAdds);
        work.bytes += each.movesAddress ? runs * instruction.memory->bytes : 0;
        work.instructions += instruction.isPadding ? 0 : runs;
    }
    // It was sampled, so the counting pass took another way.
    const bool wasMissed =
        work.instructions == 0 && tally.rows.contains({Activity::Work, &function, loop});
    return wasMissed ? std::nullopt : std::optional(work);
}

std::vector<size_t> usualPath(std::span<const ThreadTally> tallies, const SampledFunction& function,
                              int loop) {
    constexpr double often = 0.3;
    const FunctionCode& code = function.code;
    const auto runsOf = [&](size_t block) {
        double runs = 0;
        for (const ThreadTally& tally : tallies) {
            runs += tally.counts.contains(&function) ? tally.counts.at(&function)[block] : 0;
        }
        return runs;
    };
    const double iterations = runsOf(code.loops[loop].header);
    auto path = code.ownInstructions(loop);
    std::erase_if(path, [&](size_t i) {
        return code.instructions[i].isPadding || runsOf(code.blockOf(i)) < often * iterations;
    });
    return path;
}

} // namespace opscope
