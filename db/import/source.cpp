#include "db/import/source.h"

#include "db/import/input_limits.h"
#include "db/import/text/scanner.h"
#include "db/store/foreign_tables.h"
#include "kernels/cases/error.h"

#include <array>
#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <xxhash.h>

namespace opscope {
namespace {

using namespace std::string_view_literals;

constexpr size_t chunkBytes = size_t{64} << 10;

constexpr auto otherFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PK\3\4", "it is a spreadsheet or a ZIP archive; save it as CSV, or unpack it"},
    {"\x1f\x8b", "it is compressed; unpack it, or pipe it in: zcat FILE | opscope import -"},
    {"%PDF-", "it is a PDF; copy the results out of it as text"},
    {"\177ELF", "it is a program or a library, not results"},
});

class ContentHash {
public:
    ContentHash() { XXH3_128bits_reset(m_state.get()); }
    void add(std::string_view bytes) {
        XXH3_128bits_update(m_state.get(), bytes.data(), bytes.size());
    }
    std::string text() const {
        const XXH128_hash_t hash = XXH3_128bits_digest(m_state.get());
        return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
    }

private:
    std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> m_state{XXH3_createState(),
                                                                     XXH3_freeState};
};

void checkSize(size_t bytes, size_t limit) {
    if (bytes > limit) {
        throw InputError(
            fmt::format("it is larger than the limit of {} MiB", limit / limits::mebibyte));
    }
}

void scanDatabase(const Source& source, std::string_view first, const ByteSource& next,
                  Readers& readers) {
    std::string bytes;
    for (auto chunk = first; !chunk.empty(); chunk = next()) {
        if (source.regularFile.empty()) {
            checkSize(bytes.append(chunk).size(), limits::pipedDatabaseBytes);
        }
    }
    Columns columns;
    size_t number = 0;
    readForeignTables(source.regularFile, bytes,
                      {.wants =
                           [&](std::span<const std::string_view> titles) {
                               columns = Columns(titles);
                               number = 0;
                               return readers.readerOf(columns) != nullptr;
                           },
                       .takeRow =
                           [&](std::span<const std::string_view> cells) {
                               readers.deliver({columns, cells}, ++number);
                           }});
}

std::vector<Run> scan(const Source& source, RunBuilder::Spill spill) {
    if (!source.regularFile.empty()) {
        checkSize(std::filesystem::file_size(source.regularFile), limits::fileBytes);
    }
    ContentHash hash;
    size_t size = 0;
    const ByteSource next = [&] {
        const auto chunk = source.next();
        checkSize(size += chunk.size(), limits::fileBytes);
        hash.add(chunk);
        return chunk;
    };
    const auto first = next();
    if (first.empty()) {
        throw InputError("it is empty");
    }
    for (const auto& [signature, problem] : otherFiles) {
        if (first.starts_with(signature)) {
            throw InputError(std::string(problem));
        }
    }
    RunBuilder runs(std::move(spill));
    Readers readers(runs);
    if (first.starts_with("SQLite format 3\0"sv)) {
        scanDatabase(source, first, next, readers);
        for (const auto& reader : readers) {
            reader->endSection();
        }
    } else {
        Lines lines(first, next);
        scanText(lines, readers, runs);
    }
    return runs.finish(source.name, hash.text());
}

} // namespace

Source sourceOf(std::string_view bytes, const std::string& name) {
    return {name, [bytes]() mutable {
                const auto chunk = bytes.substr(0, chunkBytes);
                bytes.remove_prefix(chunk.size());
                return chunk;
            }};
}

Source sourceOf(const std::filesystem::path& file) {
    const bool isInput = file == "-";
    std::shared_ptr<FILE> stream(isInput ? stdin : std::fopen(file.c_str(), "rbe"), [](FILE* open) {
        if (open != nullptr && open != stdin) {
            (void)std::fclose(open);
        }
    });
    if (!stream || std::filesystem::is_directory(file)) {
        throw InputError(
            fmt::format("cannot read '{}': {}", file.string(),
                        stream ? "it is a folder; name the files in it" : std::strerror(errno)));
    }
    const auto next = [stream, buffer = std::string(chunkBytes, '\0')]() mutable {
        const size_t count = std::fread(buffer.data(), 1, buffer.size(), stream.get());
        if (std::ferror(stream.get()) != 0) {
            throw InputError(std::strerror(errno));
        }
        return std::string_view(buffer.data(), count);
    };
    const bool isRegular = !isInput && std::filesystem::is_regular_file(file);
    return {isInput ? "standard input" : file.string(), next, isRegular ? file : ""};
}

Source readAhead(Source source) {
    constexpr size_t enough = 8 * limits::mebibyte;
    if (!source.regularFile.empty()) {
        return source;
    }
    const auto start = std::make_shared<std::string>();
    for (auto chunk = source.next(); !chunk.empty(); chunk = source.next()) {
        if (start->append(chunk).size() >= enough) {
            break;
        }
    }
    source.next = [start, early = sourceOf(*start, "").next, late = source.next] {
        const auto chunk = early();
        return chunk.empty() ? late() : chunk;
    };
    return source;
}

std::vector<Run> readSource(const Source& source, RunBuilder::Spill spill) {
    try {
        return scan(source, std::move(spill));
    } catch (const InputError& error) {
        throw InputError(fmt::format("cannot import '{}': {}", source.name, error.what()));
    }
}

} // namespace opscope
