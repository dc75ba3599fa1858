#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "app/cli/select_options.h"
#include "app/cli/stored.h"
#include "app/cli/values.h"
#include "app/report/variants.h"
#include "collector/tuning/ceilings.h"
#include "collector/tuning/tune.h"
#include "kernels/cases/error.h"

#include <algorithm>

namespace opscope {
namespace {

class TuneCommand : public Command {
public:
    std::string name() const override { return "tune"; }
    std::string description() const override { return "Rank the variants of a kernel"; }
    std::vector<Option> options() override {
        return m_select.optionsAfter(
            {{"build", "BUILD", "builtin (default), or a plugin", &m_build},
             {"--tolerance", "PERCENT", "How far the winner may be from the best (default: 2)",
              &m_tolerance},
             {"--exhaustive", "", "Drop no variant early", &m_isExhaustive},
             {"--stored", "RUN", "Print what an earlier tune found, and measure nothing",
              &m_stored}});
    }

    ExitStatus run(const Context& context) override {
        if (!m_stored.empty()) {
            const Store store(context.database, Store::Access::Read);
            const Run stored = store.run(findRun(store, m_stored));
            if (racesOf(stored).empty()) {
                throw InputError("run " + std::to_string(stored.id) +
                                 " was not made by opscope tune");
            }
            writeVariants(context.output, stored);
            return exitDone;
        }
        auto plan = m_select.planFor({m_select.side(m_build)});
        plan.tolerance = parsePercent("--tolerance", m_tolerance).value_or(0.02);
        if (plan.resume) {
            throw InputError("--resume: a race cannot be continued; --shard splits a long one");
        }
        auto collected = [&] {
            ProgressBar bar;
            return collectVariants(plan, m_isExhaustive ? Search::Exhaustive : Search::Race,
                                   context.database, std::ref(bar));
        }();
        addCeilings(collected.record, context.database, Probing::Never);
        writeVariants(context.output, collected.record);
        const bool hasWinner = std::ranges::any_of(racesOf(collected.record), &Race::winner);
        return collected.wasInterrupted || !hasWinner ? exitCouldNotMeasure : exitDone;
    }

private:
    std::string m_build = "builtin";
    std::string m_tolerance;
    std::string m_stored;
    bool m_isExhaustive = false;
    SelectOptions m_select;
};

} // namespace

std::unique_ptr<Command> makeTuneCommand() { return std::make_unique<TuneCommand>(); }

} // namespace opscope
