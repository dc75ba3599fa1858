#include "app/cli/commands.h"
#include "db/store/store.h"

namespace opscope {
namespace {

class ListCommand : public Command {
public:
    std::string name() const override { return "list"; }
    std::string description() const override { return "List the stored runs and comparisons"; }
    std::vector<Option> options() override { return {}; }

    ExitStatus run(const Context& context) override {
        if (!std::filesystem::exists(context.database)) {
            writeListing(context.output, {}, {});
            return exitDone;
        }
        const Store store(context.database, Store::Access::Read);
        writeListing(context.output, store.runs(), store.comparisons());
        return exitDone;
    }
};

} // namespace

std::unique_ptr<Command> makeListCommand() { return std::make_unique<ListCommand>(); }

} // namespace opscope
