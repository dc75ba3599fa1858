#include "collector/builds/build_source.h"

#include "collector/builds/release_archive.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>
#include <fstream>

namespace opscope {
namespace {

namespace fs = std::filesystem;

bool isElf(const fs::path& file) {
    std::string magic(4, '\0');
    std::ifstream(file, std::ios::binary).read(magic.data(), std::ssize(magic));
    return magic == "\177ELF";
}

} // namespace

fs::path BuildSource::pluginFor(const std::string& backend) const {
    if (kind != Kind::Builtin) {
        return kind == Kind::Ggml ? privateFolder() / "ggml.so" : path;
    }
    const auto stem = backend.empty() ? "cpu" : backend.substr(0, backend.find(':'));
    auto plugin = privateFolder() / (stem + ".so");
    if ((stem != "cpu" && stem != "cuda" && stem != "vulkan") || !fs::exists(plugin)) {
        throw MeasureError(fmt::format("builtin: it has no device {}", backend));
    }
    return plugin;
}

bool namesBuild(const std::string& name) {
    std::error_code missing;
    // Only regular files are looked into: reading a pipe would use it up.
    return name == "builtin" || fs::is_directory(name, missing) ||
           (fs::is_regular_file(name, missing) && (isElf(name) || isArchive(name)));
}

BuildSource resolveBuild(const std::string& name) {
    if (name == "builtin") {
        return {.name = name};
    }
    if (!namesBuild(name)) {
        std::error_code missing;
        throw InputError(fmt::format(
            "{} {}; name builtin, a llama.cpp or ggml folder or release archive, or a plugin", name,
            fs::exists(name, missing) ? "is not a build" : "does not exist"));
    }
    const auto path = fs::canonical(name);
    if (fs::is_directory(path)) {
        return {BuildSource::Kind::Ggml, name, path};
    }
    if (!isElf(path)) {
        return {BuildSource::Kind::Ggml, name, unpackLibraries(path)};
    }
    if (path.filename().string().starts_with("libggml")) {
        throw InputError(fmt::format("{} is part of a ggml build; name the build's folder", name));
    }
    return {BuildSource::Kind::Plugin, name, path};
}

bool isPartOfBuild(const fs::path& file) {
    const auto name = file.filename().string();
    return name.ends_with(".so") || name.find(".so.") != std::string::npos || name == "llama-bench";
}

fs::path cacheFolder() {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    if (cache != nullptr && *cache != '\0') {
        return fs::path(cache) / "opscope";
    }
    if (home == nullptr) {
        throw MeasureError("set XDG_CACHE_HOME to a folder that builds may be kept in");
    }
    return fs::path(home) / ".cache/opscope";
}

fs::path privateFolder() {
    return fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib/opscope";
}

} // namespace opscope
