#include "collector/model/llama_bench.h"

#include "collector/model/recorder.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <fmt/core.h>
#include <fstream>

namespace opscope {
namespace {

namespace fs = std::filesystem;

/// The folder that holds both the libraries and the programs.
fs::path rootOf(const BuildSource& source) {
    const auto name = source.path.filename();
    return name == "bin" || name == "lib" || name == "lib64" ? source.path.parent_path()
                                                             : source.path;
}

/// On the CPU, computing a token evicts what the host needs for the next graph, and so about
/// doubles its time. A few real tokens show that. 0 if they fail.
double realGenerationGapUs(const BenchedModel& model, const Side& side) {
    BenchedModel brief{model.file};
    for (size_t i = 0; i < model.arguments.size(); ++i) {
        constexpr std::array<std::string_view, 9> ofTests{
            "-p", "--n-prompt", "-n", "--n-gen", "-pg", "-d", "--n-depth", "-r", "--repetitions"};
        if (std::ranges::count(ofTests, model.arguments[i]) > 0) {
            ++i;
        } else {
            brief.arguments.push_back(model.arguments[i]);
        }
    }
    return recordProgram(benchInvocation(brief, side, "cpu", {"-r", "1", "-p", "0", "-n", "7"}),
                         Computing::AsUsual)
        .gapUs[GenerationPhase];
}

std::shared_ptr<const Workload> recordWith(const BenchedModel& model, const Side& side,
                                           const std::string& backend) {
    auto recorded =
        recordProgram(benchInvocation(model, side, backend, {"-r", "1"}), Computing::Skipped);
    const bool isOwn = !llamaBenchOf(side.source).empty();
    if (recorded.ended.status == Ended::notStarted && !isOwn) {
        throw InputError(
            "--model needs llama-bench: name a llama.cpp build that has it, put one in "
            "PATH, or give --suite-build BUILD");
    }
    const auto whose = isOwn ? side.source.name + "'s llama-bench" : "llama-bench";
    if (recorded.ended.status != 0 || recorded.workload.calls.empty()) {
        throw InputError(fmt::format(
            "{} cannot run {}: {}", whose,
            shellLine(model.arguments) + (model.arguments.empty() ? "" : " ") + model.file.string(),
            recorded.ended.status != 0 ? recorded.ended.complaint()
                                       : "it ran no graph on a shared ggml"));
    }
    if (isOwn && !recorded.library.string().starts_with((rootOf(side.source) / "").string())) {
        throw InputError(fmt::format("{} loads {}, of another build; rebuild it where it is", whose,
                                     recorded.library.string()));
    }
    recorded.workload.name = model.file.stem();
    // With nothing computed, a gap is llama.cpp building the next graph and setting its inputs.
    recorded.workload.hostUs = recorded.gapUs;
    if (backend == "cpu" && recorded.graphs[GenerationPhase] > 0) {
        recorded.workload.hostUs[GenerationPhase] = realGenerationGapUs(model, side);
    }
    return std::make_shared<Workload>(std::move(recorded.workload));
}

} // namespace

void requireGguf(const fs::path& file) {
    std::string magic(4, '\0');
    if (std::error_code missing; fs::is_regular_file(file, missing)) {
        std::ifstream(file, std::ios::binary).read(magic.data(), std::ssize(magic));
    }
    if (magic != "GGUF") {
        throw InputError(fmt::format("--model {}: name a readable GGUF file; a recorded suite goes "
                                     "with --suite",
                                     file.string()));
    }
}

fs::path llamaBenchOf(const BuildSource& source) {
    if (source.kind != BuildSource::Kind::Ggml) {
        return {};
    }
    // A source tree has its build in a subfolder, and so has an unpacked release.
    std::vector folders{source.path, rootOf(source)};
    std::error_code unreadable;
    std::ranges::copy(fs::directory_iterator(source.path, unreadable), std::back_inserter(folders));
    for (const auto& folder : folders) {
        for (const auto* place : {"llama-bench", "bin/llama-bench"}) {
            if (fs::is_regular_file(folder / place, unreadable)) {
                return folder / place;
            }
        }
    }
    return {};
}

Invocation benchInvocation(const BenchedModel& model, const Side& side, const std::string& backend,
                           const std::vector<std::string>& arguments) {
    const auto program = llamaBenchOf(side.source);
    Invocation bench{{program.empty() ? "llama-bench" : program, "-m", model.file, "-o", "json"}};
    auto& words = bench.words;
    if (backend == "cpu") {
        // Even with no layer on it, a GPU would take the prompt's products.
        words.insert(words.end(), {"-ngl", "0", "-nopo", "1"});
    } else {
        const size_t colon = backend.find(':');
        words.insert(words.end(), {"-sm", "none", "-mg",
                                   colon == std::string::npos ? "0" : backend.substr(colon + 1)});
    }
    words.insert(words.end(), arguments.begin(), arguments.end());
    words.insert(words.end(), model.arguments.begin(), model.arguments.end());
    if (!program.empty()) {
        // In a copied build folder, the run path still points to the original.
        const char* others = std::getenv("LD_LIBRARY_PATH");
        bench.environment.push_back(
            fmt::format("LD_LIBRARY_PATH={0}:{0}/../lib{1}{2}", program.parent_path().string(),
                        others == nullptr ? "" : ":", others == nullptr ? "" : others));
    }
    bench.environment.insert(bench.environment.end(), side.environment.begin(),
                             side.environment.end());
    return bench;
}

std::vector<std::shared_ptr<const Workload>>
recordModel(const BenchedModel& model, const std::vector<Side>& sides, const std::string& backend) {
    requireGguf(model.file);
    std::vector<std::shared_ptr<const Workload>> workloads;
    std::shared_ptr<const Workload> lent;
    for (const Side& side : sides) {
        workloads.push_back(
            llamaBenchOf(side.source).empty()
                ? nullptr
                : recordWith(model, side, side.backend.empty() ? backend : side.backend));
        lent = lent ? lent : workloads.back();
    }
    std::ranges::replace(workloads, nullptr, lent ? lent : recordWith(model, Side(), "cpu"));
    return workloads;
}

} // namespace opscope
