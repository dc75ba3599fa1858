#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace opscope::ggml {

/// Where a build folder, install folder or unpacked release keeps its libraries.
struct Layout {
    std::filesystem::path base;
    /// By what follows "libggml-": cpu, cpu-haswell, cuda.
    std::map<std::string, std::filesystem::path> backends;
};

/// Throws a Refusal that says what to do if there is no shared build, or more than one.
Layout findLayout(const std::filesystem::path& root);

} // namespace opscope::ggml
