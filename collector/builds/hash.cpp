#include "collector/builds/hash.h"

#include "kernels/cases/error.h"

#include <fmt/core.h>
#include <fstream>
#include <xxhash.h>

namespace opscope {

std::string hashOfText(std::string_view text) {
    const auto hash = XXH3_128bits(text.data(), text.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string hashOfFile(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    std::string chunk(size_t{1} << 20, '\0');
    std::string hashes;
    while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
        hashes += hashOfText({chunk.data(), static_cast<size_t>(stream.gcount())});
    }
    if (!stream.eof()) {
        throw MeasureError(fmt::format("cannot read {}", file.string()));
    }
    return hashOfText(hashes);
}

} // namespace opscope
