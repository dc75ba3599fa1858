#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "app/report/text.h"
#include "collector/fleet/merge.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>

namespace opscope {
namespace {

class MergeCommand : public Command {
public:
    std::string name() const override { return "merge"; }
    std::string description() const override {
        return "Add other databases' runs and comparisons to this one, and join shards";
    }
    std::vector<Option> options() override {
        return {{"files", "FILE...", "opscope databases, which are only read", &m_files}};
    }

    ExitStatus run(const Context& context) override {
        if (m_files.empty()) {
            throw InputError("merge needs the databases to add, as in opscope merge a.db b.db "
                             "--db all.db");
        }
        const Merged merged = mergeDatabases(
            context.database, std::vector<std::filesystem::path>(m_files.begin(), m_files.end()));
        auto text = fmt::format("added {} and {} to {}", countText(merged.runs.size(), "run"),
                                countText(merged.comparisons.size(), "comparison"),
                                context.database.string());
        if (merged.joined > 0) {
            text += fmt::format("; joined {} of shards", countText(merged.joined, "set"));
        }
        if (merged.extended > 0) {
            text += fmt::format("; brought {} up to date", countText(merged.extended, "run"));
        }
        tellUser(text);
        const Store store(context.database, Store::Access::Read);
        writeListing(context.output, store.runs(), store.comparisons());
        return exitDone;
    }

private:
    std::vector<std::string> m_files;
};

} // namespace

std::unique_ptr<Command> makeMergeCommand() { return std::make_unique<MergeCommand>(); }

} // namespace opscope
