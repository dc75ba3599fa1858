#include "app/cli/commands.h"
#include "app/report/catalogue.h"
#include "db/store/store.h"
#include "kernels/cases/error.h"

namespace opscope {
namespace {

class ListCommand : public Command {
public:
    std::string name() const override { return "list"; }
    std::string description() const override {
        return "List the stored runs and comparisons, or the ops, types or suites";
    }
    std::vector<Option> options() override {
        return {{"what", "ops|types|suites", "List these instead of what is stored", &m_what}};
    }

    ExitStatus run(const Context& context) override {
        if (!m_what.empty() && m_what != "runs") {
            writeDocument(context.output, catalogueDocument());
            return exitDone;
        }
        if (!std::filesystem::exists(context.database)) {
            writeListing(context.output, {}, {});
            return exitDone;
        }
        const Store store(context.database, Store::Access::Read);
        writeListing(context.output, store.runs(), store.comparisons());
        return exitDone;
    }

private:
    Document catalogueDocument() const {
        if (m_what == "ops") {
            return opsDocument();
        }
        if (m_what == "types") {
            return typesDocument();
        }
        if (m_what == "suites") {
            return suitesDocument();
        }
        throw InputError("cannot list '" + m_what +
                         "': give ops, types or suites, or nothing for the runs");
    }

    std::string m_what;
};

} // namespace

std::unique_ptr<Command> makeListCommand() { return std::make_unique<ListCommand>(); }

} // namespace opscope
