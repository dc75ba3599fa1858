#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "app/report/text.h"
#include "collector/model/recorder.h"
#include "collector/worker/files.h"
#include "collector/worker/interruption.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <unistd.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

/// The model that the command names, or else the suite's own name.
std::string modelNameOf(const std::vector<std::string>& program, const fs::path& suite) {
    const auto model =
        std::ranges::find_if(program, [](auto& word) { return word.ends_with(".gguf"); });
    return (model == program.end() ? suite : fs::path(*model)).stem();
}

/// A suite is passed around, and a command line may hold an API key or a private path.
std::string commentOn(const std::vector<std::string>& program, const Recording& recording) {
    return fmt::format("Recorded from {}: {} of prompt, {} of generation",
                       fs::path(program.front()).filename().string(),
                       countText(recording.graphs[PromptPhase], "graph"),
                       recording.graphs[GenerationPhase]);
}

class RecordCommand : public Command {
public:
    std::string name() const override { return "record"; }
    std::string description() const override {
        return "Capture the ops that a ggml program runs: record --out SUITE -- CMD";
    }
    std::vector<Option> options() override {
        return {{"-o,--out", "SUITE", "The file to write, for --suite", &m_file},
                {"--skip-compute", "",
                 "Note each graph without running it; only for a program that ignores the results, "
                 "as llama-bench does",
                 &m_skipsCompute}};
    }
    bool takesProgram() const override { return true; }

    ExitStatus run(const Context& context) override {
        const auto& program = context.program;
        if (m_file.empty() || program.empty()) {
            throw InputError("record needs a file and a program, as in opscope record --out "
                             "model.suite -- llama-bench -m model.gguf");
        }
        refuseBadFile();
        const InterruptionScope scope;
        auto recorded = recordProgram({.words = program, .streams = Invocation::Streams::Inherited},
                                      m_skipsCompute ? Computing::Skipped : Computing::AsUsual);
        const Ended& ended = recorded.ended;
        if (!ended.err.empty()) {
            throw InputError(ended.complaint());
        }
        const bool hasFailed = ended.status != 0 && !ended.wasInterrupted;
        if (recorded.workload.calls.empty()) {
            throw MeasureError(
                hasFailed ? fmt::format("{} failed before it ran a graph ({})", program.front(),
                                        ended.complaint())
                          : fmt::format("{} ran no graph through a shared ggml; if it is a static "
                                        "build, configure it with -DBUILD_SHARED_LIBS=ON",
                                        program.front()));
        }
        recorded.workload.name = modelNameOf(program, m_file);
        const auto comment = commentOn(program, recorded);
        replaceFile(m_file, spellWorkload(recorded.workload, comment));
        tellUser(fmt::format("wrote {} to {}. {}",
                             countText(recorded.workload.cases().size(), "case"), m_file, comment));
        if (hasFailed) {
            tellUser(fmt::format("{} failed ({}), so the suite has only what ran until then",
                                 program.front(), ended.complaint()));
        }
        return hasFailed ? exitCouldNotMeasure : exitDone;
    }

private:
    /// Before the program runs, which may take hours.
    void refuseBadFile() const {
        std::error_code ignored;
        const fs::path file = fs::absolute(m_file);
        const fs::path place = fs::exists(file, ignored) ? file : file.parent_path();
        if (fs::is_directory(file, ignored) || access(place.c_str(), W_OK) != 0) {
            throw InputError("--out " + m_file + ": name a file in a folder that you may write to");
        }
        constexpr uintmax_t largestSuite = 256 << 20;
        const uintmax_t size = fs::is_regular_file(file, ignored) ? fs::file_size(file) : 0;
        if (size > largestSuite || (size > 0 && !isWorkload(contentOfFile(file)))) {
            throw InputError("--out " + m_file +
                             ": it exists and is no recorded suite; remove it, "
                             "or name another file");
        }
    }

    std::string m_file;
    bool m_skipsCompute = false;
};

} // namespace

std::unique_ptr<Command> makeRecordCommand() { return std::make_unique<RecordCommand>(); }

} // namespace opscope
