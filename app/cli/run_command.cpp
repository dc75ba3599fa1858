#include "app/cli/commands.h"
#include "app/cli/measuring.h"
#include "app/cli/select_options.h"
#include "collector/tuning/ceilings.h"

namespace opscope {
namespace {

class RunCommand : public Command {
public:
    std::string name() const override { return "run"; }
    std::string description() const override { return "Measure one build"; }
    std::vector<Option> options() override {
        return m_select.optionsAfter(
            {{"build", "BUILD", "builtin (default), a ggml folder or archive, or a plugin",
              &m_build},
             {"--commit", "REV", "Its commit, for the history, if the build does not say",
              &m_commit}});
    }

    ExitStatus run(const Context& context) override {
        const auto plan = m_select.planFor({m_select.side(m_build, m_commit)});
        auto collected = measure(collectRun, plan, context);
        addCeilings(collected.record, context.database,
                    collected.wasCutShort ? Probing::Never : Probing::IfMissing);
        writeRuns(context.output, {&collected.record, 1});
        return collected.wasInterrupted ? exitCouldNotMeasure : exitDone;
    }

private:
    std::string m_build = "builtin";
    std::string m_commit;
    SelectOptions m_select;
};

} // namespace

std::unique_ptr<Command> makeRunCommand() { return std::make_unique<RunCommand>(); }

} // namespace opscope
