#include "app/cli/commands.h"
#include "app/cli/compare_options.h"
#include "app/cli/measuring.h"
#include "app/cli/read_comparison.h"
#include "collector/model/confirm.h"
#include "collector/tuning/ceilings.h"
#include "kernels/cases/error.h"

#include <ostream>

namespace opscope {
namespace {

class CompareCommand : public Command {
public:
    std::string name() const override { return "compare"; }
    std::string description() const override {
        return "Give a verdict per case on two builds, result files or stored runs";
    }
    std::vector<Option> options() override { return m_options.optionsWith({}); }

    ExitStatus run(const Context& context) override {
        const std::string& before = m_options.before.name;
        const std::string& after = m_options.after.name;
        if (before.empty()) {
            throw InputError("compare needs BEFORE and AFTER; see opscope compare --help");
        }
        const Thresholds thresholds = m_options.thresholds();
        Collected<Comparison> collected;
        bool isWhole = true;
        if (namesBuild(before) || namesBuild(after)) {
            const Plan plan = m_options.plan();
            collected = measure(collectComparison, plan, context);
            isWhole = !collected.wasInterrupted &&
                      (!m_options.confirms || confirm(plan, collected.record, context));
            addCeilings(collected.record.before, context.database, Probing::Never);
            addCeilings(collected.record.after, context.database, Probing::Never);
        } else if (m_options.confirms || !m_options.select.model().file.empty()) {
            throw InputError("--model and --confirm measure builds; results that are stored or in "
                             "files keep the call counts that they have");
        } else {
            collected.record = readComparison(before, after, context.database, thresholds);
            m_options.select.narrow(collected.record);
        }
        writeComparison(context.output, collected.record);
        context.output.stream.flush();
        const auto status =
            thresholds.gate ? applyGate(collected.record, *thresholds.gate) : exitDone;
        return status == exitDone && !isWhole ? exitCouldNotMeasure : status;
    }

private:
    /// The cases' verdicts are worth showing whatever becomes of this.
    bool confirm(const Plan& plan, Comparison& comparison, const Context& context) const {
        tellUser("confirming with the builds' own llama-bench");
        try {
            ProgressBar bar;
            return !confirmComparison(plan, m_options.select.model(), comparison, context.database,
                                      std::ref(bar));
        } catch (const MeasureError& error) {
            tellUser(error.what());
            return false;
        }
    }

    CompareOptions m_options;
};

} // namespace

std::unique_ptr<Command> makeCompareCommand() { return std::make_unique<CompareCommand>(); }

} // namespace opscope
