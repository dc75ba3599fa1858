#pragma once

#include <filesystem>
#include <string>

namespace opscope {

/// What the user named as a build, resolved to something that a worker can load.
struct BuildSource {
    enum class Kind { Builtin, Ggml, Plugin };
    Kind kind = Kind::Builtin;
    std::string name;           ///< As the user gave it.
    std::filesystem::path path; ///< The ggml build's folder, or the plugin library.

    /// Throws MeasureError where the built-in build lacks the backend.
    std::filesystem::path pluginFor(const std::string& backend) const;
};

/// Whether `name` is `builtin`, a folder, a shared library or an archive, and so no result file.
bool namesBuild(const std::string& name);

/// Throws InputError if `name` is no build.
BuildSource resolveBuild(const std::string& name);

/// Whether a file of this name is one that measuring uses: a shared library, or llama-bench.
bool isPartOfBuild(const std::filesystem::path& file);

/// Where opscope keeps what it can make again. It need not exist yet.
std::filesystem::path cacheFolder();

/// Where the worker and the plugins are installed.
std::filesystem::path privateFolder();

} // namespace opscope
