#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>

namespace opscope {
namespace {

class ImportCommand : public Command {
public:
    std::string name() const override { return "import"; }
    std::string description() const override {
        return "Store the results of test-backend-ops, llama-bench and other tools";
    }
    std::vector<Option> options() override {
        return {{"files", "FILE", "Result files, in any format; - is standard input", &m_files}};
    }

    ExitStatus run(const Context& context) override {
        if (m_files.empty()) {
            throw InputError("import needs a file, or - for standard input");
        }
        Store store(context.database, Store::Access::Write);
        ExitStatus status = exitDone;
        for (const auto& file : m_files) {
            try {
                report(store, file, importResultFile(store, file));
            } catch (const InputError& error) {
                // One bad file among many should not cost the others.
                tellUser(error.what());
                status = exitBadInput;
            }
        }
        if (!m_runs.empty()) {
            write(context.output, store);
        }
        return status;
    }

private:
    void report(const Store& store, const std::string& file, const Imported& imported) {
        size_t results = 0;
        for (const RunHeader& run : imported.runs) {
            results += store.resultCount(run.id);
            m_runs.push_back(run);
        }
        m_results += results;
        const int64_t first = imported.runs.front().id;
        const auto ids = imported.runs.size() == 1
                             ? fmt::format("run {}", first)
                             : fmt::format("runs {} to {}", first, imported.runs.back().id);
        tellUser(fmt::format("{}: {} as {}{}", file, imported.isNew ? "stored" : "already stored",
                             ids, results == 0 ? "" : fmt::format(" (results: {})", results)));
    }

    void write(const Output& output, const Store& store) const {
        constexpr size_t mostShown = 100'000;
        const bool isForPeople =
            output.format == Format::Table || output.format == Format::Markdown;
        const bool showsResults = !isForPeople || output.all || m_results <= mostShown;
        if (!showsResults || !isForPeople) {
            // Otherwise the output itself has them.
            for (const RunHeader& run : m_runs) {
                for (const auto& note : run.notes) {
                    tellUser(fmt::format("{}: {}", run.label, note));
                }
            }
        }
        if (!showsResults) {
            writeListing(output, m_runs, {});
            return;
        }
        std::vector<Run> runs;
        runs.reserve(m_runs.size());
        for (const RunHeader& run : m_runs) {
            runs.push_back(store.run(run.id));
        }
        writeRuns(output, runs);
    }

    std::vector<std::string> m_files;
    std::vector<RunHeader> m_runs;
    size_t m_results = 0;
};

} // namespace

std::unique_ptr<Command> makeImportCommand() { return std::make_unique<ImportCommand>(); }

} // namespace opscope
