#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/report/machines.h"
#include "kernels/cases/error.h"

#include <climits>

namespace opscope {
namespace {

class MachinesCommand : public Command {
public:
    std::string name() const override { return "machines"; }
    std::string description() const override {
        return "Show one change on every device that measured it, side by side";
    }
    std::vector<Option> options() override {
        return {{"--comparison", "ID,ID",
                 "One comparison of the change (default: the newest), or exactly those to show",
                 &m_comparisons, Option::Values::CommaSeparated}};
    }

    ExitStatus run(const Context& context) override {
        const Store store(context.database, Store::Access::Read);
        std::vector<int64_t> ids;
        ids.reserve(m_comparisons.size());
        for (const auto& id : m_comparisons) {
            ids.push_back(parseCount("--comparison", id, INT_MAX));
        }
        if (ids.size() < 2) {
            const auto all = store.comparisons();
            if (all.empty()) {
                throw InputError("the database has no comparison; add some with opscope merge");
            }
            const auto one =
                store.comparison(ids.empty() ? all.back().id : ids.front(), Store::Samples::Skip);
            ids = comparisonsOfChange(store, one.before, one.after);
        }
        writeMachines(context.output, readMachines(store, ids));
        return exitDone;
    }

private:
    std::vector<std::string> m_comparisons;
};

} // namespace

std::unique_ptr<Command> makeMachinesCommand() { return std::make_unique<MachinesCommand>(); }

} // namespace opscope
