#include "app/cli/commands.h"
#include "app/cli/stored.h"

namespace opscope {
namespace {

class ShowCommand : public Command {
public:
    std::string name() const override { return "show"; }
    std::string description() const override { return "Print a stored run or comparison"; }
    std::vector<Option> options() override {
        return {{"run", "RUN", "Its id or label (default: the newest run or comparison)", &m_run},
                {"--comparison", "ID", "Print this comparison", &m_comparison}};
    }

    ExitStatus run(const Context& context) override {
        const auto record =
            findRecord(Store(context.database, Store::Access::Read), m_run, m_comparison);
        writeRecord(context.output, record);
        return exitDone;
    }

private:
    std::string m_run;
    std::string m_comparison;
};

} // namespace

std::unique_ptr<Command> makeShowCommand() { return std::make_unique<ShowCommand>(); }

} // namespace opscope
