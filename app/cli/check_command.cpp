#include "app/cli/commands.h"
#include "app/cli/measuring.h"
#include "app/cli/select_options.h"
#include "app/report/support.h"
#include "kernels/plugin/backend_name.h"

namespace opscope {
namespace {

class CheckCommand : public Command {
public:
    std::string name() const override { return "check"; }
    std::string description() const override {
        return "Find out which cases a build supports, and whether its results are right";
    }
    std::vector<Option> options() override {
        return m_select.optionsAfter(
            {{"build", "BUILD", "builtin (default), a ggml folder or archive, or a plugin",
              &m_build},
             {"--reference", "BUILD", "Judges ops without a float64 reference (default: BUILD)",
              &m_reference},
             {"--reference-backend", "B", "The backend that it does so on (default: cpu)",
              &m_referenceBackend}});
    }

    ExitStatus run(const Context& context) override {
        auto plan = m_select.plan({m_build, m_reference.empty() ? m_build : m_reference});
        plan.isTimed = false;
        plan.sides = {m_select.side(m_build)};
        plan.witness =
            Side{.source = m_reference.empty() ? plan.sides[0].source : resolveBuild(m_reference),
                 .backend = canonicalBackend(m_referenceBackend),
                 .label = m_reference.empty() ? m_build : m_reference};
        const auto collected = measure(collectRun, plan, context);
        writeCheck(context.output, collected.record);
        if (tallyOf(collected.record).failed > 0) {
            return exitGateFailed;
        }
        return !collected.wasCutShort && tallyOf(collected.record).ran() > 0 ? exitDone
                                                                             : exitCouldNotMeasure;
    }

private:
    std::string m_build = "builtin";
    std::string m_reference;
    std::string m_referenceBackend = "cpu";
    SelectOptions m_select{"coverage"};
};

} // namespace

std::unique_ptr<Command> makeCheckCommand() { return std::make_unique<CheckCommand>(); }

} // namespace opscope
