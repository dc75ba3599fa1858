#include "collector/builds/identity.h"

#include "collector/builds/hash.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <fmt/core.h>
#include <fstream>
#include <gelf.h>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

bool belongsTo(const BuildSource& source, const fs::path& file) {
    const auto name = file.filename().string();
    switch (source.kind) {
    case BuildSource::Kind::Ggml:
        return name.starts_with("libggml");
    case BuildSource::Kind::Builtin:
        return file.parent_path() == privateFolder() && file.extension() == ".so" &&
               !name.starts_with("lib");
    case BuildSource::Kind::Plugin:
        return file == source.path ||
               !(file.string().starts_with("/usr/") || file.string().starts_with("/lib") ||
                 file.string().starts_with(privateFolder().string()));
    }
    return false;
}

std::string stampOf(const fs::path& file) {
    struct stat status{};
    stat(file.c_str(), &status);
    return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
}

/// Compilers sign the .comment section. The C library's start-up files add their own GCC.
std::string compilerOf(const fs::path& file) {
    elf_version(EV_CURRENT);
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    std::string compiler;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
         section = elf_nextscn(elf, section)) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        const char* name = elf_strptr(elf, names, header.sh_name);
        const Elf_Data* data = name != nullptr && std::string_view(name) == ".comment"
                                   ? elf_getdata(section, nullptr)
                                   : nullptr;
        if (data == nullptr || data->d_buf == nullptr) {
            continue;
        }
        std::istringstream signatures({static_cast<const char*>(data->d_buf), data->d_size});
        for (std::string signature; std::getline(signatures, signature, '\0');) {
            if (signature.find("clang") != std::string::npos ||
                (signature.starts_with("GCC") &&
                 (compiler.empty() || compiler.starts_with("GCC")))) {
                compiler = signature;
            }
        }
    }
    elf_end(elf);
    close(descriptor);
    return compiler;
}

void addCMakeFacts(Facts& facts, const fs::path& folder) {
    std::ifstream cache(folder / "CMakeCache.txt");
    for (std::string line; std::getline(cache, line);) {
        const auto name = line.substr(0, line.find(':'));
        const auto value = line.substr(line.find('=') + 1);
        if (name == "CMAKE_BUILD_TYPE" && !value.empty()) {
            facts["build type"] = value;
        } else if ((name == "CMAKE_C_FLAGS" || name == "CMAKE_CXX_FLAGS") && !value.empty()) {
            facts[name] = value;
        } else if (name.starts_with("GGML_") && !name.starts_with("GGML_BUILD_") &&
                   line.ends_with(":BOOL=ON")) {
            auto& options = facts["options"];
            options += (options.empty() ? "" : " ") + name;
        }
    }
}

} // namespace

MappedBuild mappedBuildOf(pid_t process, const BuildSource& source) {
    MappedBuild mapped;
    std::ifstream maps(fmt::format("/proc/{}/maps", process));
    std::set<fs::path> bases;
    for (std::string line; std::getline(maps, line);) {
        const size_t slash = line.find('/');
        if (slash == std::string::npos || line.find(" r-x") > slash ||
            line.find(".so", slash) == std::string::npos) {
            continue;
        }
        const fs::path file = line.substr(slash);
        const auto name = file.filename().string();
        if (name.starts_with("libgomp") || name.starts_with("libomp") ||
            name.starts_with("libiomp")) {
            mapped.openMp = name.substr(0, name.find(".so"));
        } else if (belongsTo(source, file)) {
            mapped.libraries.insert({file, stampOf(file)});
        }
        if (name.starts_with("libggml-base")) {
            bases.insert(file);
        }
    }
    if (bases.size() > 1) {
        throw InputError(fmt::format("{} loads both {} and {}; rebuild it in one folder",
                                     source.name, bases.begin()->string(),
                                     bases.rbegin()->string()));
    }
    return mapped;
}

Build identify(const BuildSource& source, const MappedBuild& mapped) {
    Build build{.source = source.name};
    // Sorted by content, so that a moved or renamed build keeps its identity.
    std::set<std::string> hashes;
    for (const auto& library : mapped.libraries) {
        hashes.insert(hashOfFile(library.path));
    }
    for (const auto& hash : hashes) {
        build.hash += hash;
    }
    build.hash = hashOfText(build.hash);

    constexpr std::array kindNames{"builtin", "ggml", "plugin"};
    build.facts["kind"] = kindNames.at(static_cast<size_t>(source.kind));
    if (!mapped.openMp.empty()) {
        build.facts["openmp"] = mapped.openMp;
    }
    if (!mapped.libraries.empty()) {
        if (auto compiler = compilerOf(mapped.libraries.begin()->path); !compiler.empty()) {
            build.facts["compiler"] = std::move(compiler);
        }
    }
    if (source.kind == BuildSource::Kind::Ggml) {
        addCMakeFacts(build.facts,
                      source.path.filename() == "bin" ? source.path.parent_path() : source.path);
    }
    return build;
}

} // namespace opscope
