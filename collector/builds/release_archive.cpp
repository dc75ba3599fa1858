#include "collector/builds/release_archive.h"

#include "collector/builds/build_source.h"
#include "collector/builds/hash.h"
#include "kernels/cases/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <memory>
#include <unistd.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

using Reader = std::unique_ptr<archive, int (*)(archive*)>;

constexpr int64_t mostUnpackedBytes = int64_t{16} << 30;

Reader open(const fs::path& file) {
    Reader reader(archive_read_new(), archive_read_free);
    archive_read_support_filter_all(reader.get());
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_zip(reader.get());
    constexpr size_t blockBytes = 1 << 16;
    if (archive_read_open_filename(reader.get(), file.c_str(), blockBytes) != ARCHIVE_OK) {
        reader.reset();
    }
    return reader;
}

void extract(const fs::path& file, const fs::path& folder) {
    const auto reader = open(file);
    const auto check = [&](int status) {
        if (status < ARCHIVE_OK) {
            const char* cause = archive_error_string(reader.get());
            throw InputError(fmt::format("cannot unpack {}: {}", file.string(),
                                         cause == nullptr ? "it is damaged" : cause));
        }
        return status;
    };
    int64_t bytes = 0;
    archive_entry* entry = nullptr;
    while (check(archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF) {
        const char* rawName = archive_entry_pathname(entry);
        const fs::path name = rawName == nullptr ? "" : rawName;
        if (!isPartOfBuild(name) && name.extension() != ".a") {
            continue;
        }
        bytes += archive_entry_size(entry);
        if (bytes > mostUnpackedBytes) {
            throw InputError(fmt::format("{} holds over 16 GiB of libraries; unpack it yourself",
                                         file.string()));
        }
        archive_entry_set_pathname(entry, (folder / name.relative_path()).c_str());
        if (const char* target = archive_entry_hardlink(entry)) {
            archive_entry_set_hardlink(entry, (folder / fs::path(target).relative_path()).c_str());
        }
        check(archive_read_extract(reader.get(), entry,
                                   ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                       ARCHIVE_EXTRACT_SECURE_SYMLINKS));
    }
}

} // namespace

bool isArchive(const fs::path& file) {
    const auto reader = open(file);
    archive_entry* entry = nullptr;
    return reader && archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK;
}

fs::path unpackLibraries(const fs::path& file) {
    const auto archives = cacheFolder() / "archives";
    fs::create_directories(archives);
    auto folder = fs::canonical(archives) / hashOfFile(file);
    if (fs::exists(folder)) {
        return folder;
    }
    // The folder appears whole or not at all, also when two collectors race.
    const fs::path partial = fmt::format("{}.{}.partial", folder.string(), getpid());
    fs::create_directories(partial);
    try {
        extract(file, partial);
    } catch (...) {
        fs::remove_all(partial);
        throw;
    }
    std::error_code lostRace;
    fs::rename(partial, folder, lostRace);
    fs::remove_all(partial);
    return folder;
}

} // namespace opscope
