#include "collector/sampling/rows.h"

#include "collector/binary/listing.h"
#include "collector/binary/loop_metrics.h"
#include "collector/binary/pipeline_model.h"
#include "collector/sampling/work.h"

#include <algorithm>
#include <set>

namespace opscope {
namespace {

// Shares of the time at some thread count.
constexpr double worthARow = 0.0005;
constexpr double worthDetail = 0.005;

/// A row at one thread count.
struct Figures {
    RowTime own;
    RowTime inclusive;
    std::optional<CountedWork> work;
    bool matters = false; ///< It, or a loop in it, has a sample or a part of the work.
};

LoopAtThreads pointOf(const ThreadTally& tally, const Figures& figures) {
    const auto perThread = [&](std::vector<double> seconds) {
        seconds.resize(tally.lanes);
        for (double& each : seconds) {
            each /= tally.evaluations;
        }
        return seconds;
    };
    const double toWall = tally.wallSeconds / tally.totalSeconds() / tally.evaluations;
    LoopAtThreads point{.threads = tally.threads, .threadSeconds = perThread(figures.own.seconds)};
    const auto active = std::ranges::count_if(point.threadSeconds, [](double s) { return s > 0; });
    point.activeThreads = static_cast<int>(active);
    point.seconds = figures.own.total() * toWall;
    point.inclusiveSeconds = figures.inclusive.total() * toWall;
    point.maxThreadSeconds = std::ranges::max(point.threadSeconds);
    point.maxThreadInclusiveSeconds = std::ranges::max(perThread(figures.inclusive.seconds));
    point.samples = figures.own.samples;
    if (active > 0) {
        point.balanceSpeedup = std::ranges::max(figures.own.seconds) * active / figures.own.total();
    }
    if (figures.work) {
        point.flop = figures.work->flop;
        point.integerMultiplyAdds = figures.work->multiplyAdds;
    }
    return point;
}

Loop specialRow(const RowKey& key) {
    // In the order of Activity.
    constexpr std::array names{"",         "[barrier]", "[spinning]",
                               "[asleep]", "[kernel]",  "[other code]"};
    return {.function = names.at(static_cast<size_t>(key.activity)),
            .kind = key.activity < Activity::Kernel ? row_kind::waiting : row_kind::other,
            .follows = key.function != nullptr ? key.function->name : ""};
}

class RowBuilder {
public:
    explicit RowBuilder(std::span<const ThreadTally> tallies) : m_tallies(tallies) {}

    std::vector<Loop> build() {
        std::set<RowKey> keys;
        for (const ThreadTally& tally : m_tallies) {
            for (const auto& [key, time] : tally.rows) {
                keys.insert(key);
            }
        }
        std::map<const SampledFunction*, double> shares;
        for (const RowKey& key : keys) {
            if (key.activity == Activity::Work) {
                shares[key.function] += shareOf(key);
            }
        }
        std::vector<std::pair<const SampledFunction*, double>> ranked(shares.begin(), shares.end());
        std::ranges::sort(ranked, std::greater(), [](const auto& each) { return each.second; });
        for (const auto& [function, share] : ranked) {
            if (share >= worthARow) {
                addFunction(*function);
            }
        }
        addTheRest(keys, shares);
        return std::move(m_rows);
    }

private:
    double shareOf(const RowKey& key) const {
        double most = 0;
        for (const ThreadTally& tally : m_tallies) {
            if (const auto row = tally.rows.find(key); row != tally.rows.end()) {
                most = std::max(most, row->second.total() / tally.totalSeconds());
            }
        }
        return most;
    }

    /// The first entry is for the code outside loops, and loop n has entry n + 1.
    static std::vector<Figures> figuresOf(const ThreadTally& tally,
                                          const SampledFunction& function) {
        constexpr double partOfTheWork = 1e-4;
        const auto& loops = function.code.loops;
        std::vector<Figures> all(loops.size() + 1);
        double operations = 0;
        for (int loop = noLoop; Figures & figures : all) {
            if (const RowKey key{Activity::Work, &function, loop}; tally.rows.contains(key)) {
                figures.own = figures.inclusive = tally.rows.at(key);
            }
            figures.work = workOf(tally, function, loop++);
            operations += figures.work ? figures.work->flop + figures.work->multiplyAdds : 0;
        }
        for (size_t entry = all.size(); entry-- > 0;) {
            Figures& figures = all[entry];
            const CountedWork work = figures.work.value_or(CountedWork{});
            figures.matters |= figures.own.samples > 0 ||
                               work.flop + work.multiplyAdds > operations * partOfTheWork;
            if (entry > 0 && loops[entry - 1].parent != noLoop) {
                Figures& parent = all[loops[entry - 1].parent + 1];
                parent.inclusive.add(figures.inclusive);
                parent.matters |= figures.matters;
            }
        }
        return all;
    }

    void addFunction(const SampledFunction& function) {
        const FunctionCode& code = function.code;
        std::vector<std::vector<Figures>> figures;
        std::vector<int> samples(code.instructions.size());
        for (const ThreadTally& tally : m_tallies) {
            figures.push_back(figuresOf(tally, function));
            if (const auto own = tally.samplesByInstruction.find(&function);
                own != tally.samplesByInstruction.end()) {
                std::ranges::transform(samples, own->second, samples.begin(), std::plus());
            }
        }
        std::vector<std::string> names(code.loops.size() + 1);
        for (int loop = noLoop; loop < std::ssize(code.loops); ++loop) {
            if (std::ranges::none_of(figures, [&](auto& each) { return each[loop + 1].matters; })) {
                continue;
            }
            const bool isDetailed = shareOf({Activity::Work, &function, loop}) >= worthDetail;
            Loop row{.module = function.module->name(), .function = function.name};
            describeSource(*function.module, code, code.ownInstructions(loop),
                           isDetailed ? samples : std::span<const int>(), row);
            std::optional<double> secondsPerInstruction;
            if (loop == noLoop) {
                row.kind = row_kind::function;
            } else {
                row.name = names[loop + 1] = std::to_string(++m_loops);
                row.parent = names[code.loops[loop].parent + 1];
                secondsPerInstruction = describeLoop(function, loop, isDetailed, row);
            }
            for (size_t i = 0; i < m_tallies.size(); ++i) {
                const Figures& each = figures[i][loop + 1];
                if (!each.matters) {
                    continue;
                }
                auto& point = row.byThreads.emplace_back(pointOf(m_tallies[i], each));
                if (each.work && loop != noLoop) {
                    point.bytes = each.work->bytes;
                }
                if (each.work && secondsPerInstruction) {
                    point.modelSeconds = each.work->instructions * *secondsPerInstruction;
                }
            }
            m_rows.push_back(std::move(row));
        }
    }

    /// Returns the modelled time of an average instruction.
    std::optional<double> describeLoop(const SampledFunction& function, int loop, bool isModelled,
                                       Loop& row) const {
        const FunctionCode& code = function.code;
        const DataFlow flow = traceLoop(code, loop, usualPath(m_tallies, function, loop));
        row.level = code.loops[loop].level();
        describeBody(*function.module, code, flow, row);
        const auto cycles =
            isModelled ? modelBody(*function.module, code, flow, row) : std::nullopt;
        return cycles ? std::optional(*cycles / cyclesPerSecond() / flow.body.size())
                      : std::nullopt;
    }

    /// Waiting, the kernel, and the functions too brief for a row.
    void addTheRest(const std::set<RowKey>& keys,
                    const std::map<const SampledFunction*, double>& shares) {
        std::map<RowKey, std::vector<Figures>> merged;
        for (const RowKey& key : keys) {
            const bool isWork = key.activity == Activity::Work;
            if (isWork && shares.at(key.function) >= worthARow) {
                continue;
            }
            auto& figures = merged[isWork                        ? RowKey{Activity::Other}
                                   : shareOf(key) >= worthDetail ? key
                                                                 : RowKey{key.activity}];
            figures.resize(m_tallies.size());
            for (size_t i = 0; i < m_tallies.size(); ++i) {
                if (const auto row = m_tallies[i].rows.find(key); row != m_tallies[i].rows.end()) {
                    figures[i].own.add(row->second);
                    figures[i].inclusive = figures[i].own;
                    figures[i].matters = true;
                }
            }
        }
        for (const auto& [key, figures] : merged) {
            Loop& row = m_rows.emplace_back(specialRow(key));
            for (size_t i = 0; i < m_tallies.size(); ++i) {
                if (figures[i].matters) {
                    row.byThreads.push_back(pointOf(m_tallies[i], figures[i]));
                    // Sleep is what is left over when the samples are taken away.
                    if (key.activity == Activity::Asleep) {
                        row.byThreads.back().samples.reset();
                    }
                }
            }
        }
    }

    std::span<const ThreadTally> m_tallies;
    std::vector<Loop> m_rows;
    int m_loops = 0;
};

} // namespace

std::vector<Loop> rowsOf(std::span<const ThreadTally> tallies, const std::string& caseText) {
    auto rows = RowBuilder(tallies).build();
    for (Loop& row : rows) {
        row.caseText = caseText;
    }
    return rows;
}

} // namespace opscope
