#pragma once

// Runs other people's programs: git, a build command, llama-bench, sbatch.

#include <filesystem>
#include <string>
#include <vector>

namespace opscope {

struct Invocation {
    enum class Streams {
        Captured,
        Joined,    ///< Captured, with standard error among standard output.
        Inherited, ///< The program has the terminal, and Ctrl-C is its own affair.
    };
    std::vector<std::string> words;       ///< No shell reads them. The first is looked up in PATH.
    std::filesystem::path folder;         ///< Empty for ours.
    std::vector<std::string> environment; ///< NAME=VALUE, on top of our own.
    std::vector<int> cpus;                ///< Empty for all of ours.
    Streams streams = Streams::Captured;
};

struct Ended {
    /// As a shell gives it: 128 plus the signal, or `notStarted`.
    int status = 0;
    std::string out;
    std::string err;
    bool wasInterrupted = false; ///< Only with inherited streams.

    static constexpr int notStarted = 127;

    /// The last line that it wrote, or else its status.
    std::string complaint() const;
};

/// Within an InterruptionScope, an interruption ends a captured program with all that it started,
/// and throws Interrupted.
Ended runProgram(const Invocation& invocation);

std::string lastLineOf(std::string_view text);

/// One word for a POSIX shell, whatever it holds.
std::string shellWord(std::string_view text);
std::string shellLine(const std::vector<std::string>& words);

} // namespace opscope
