#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace opscope {

/// An element type or block format, by ggml's name. A plain type has blocks of one value.
struct TypeInfo {
    std::string_view name;
    int ggufNumber = 0;
    int64_t blockValues = 1;
    size_t blockBytes = 0;
    bool isInteger = false;

    /// Decodes `count` whole blocks.
    void (*decode)(const std::byte* blocks, int64_t count, float* values) = nullptr;
    /// Block formats only: turns random bytes into valid blocks whose values are of order 1.
    void (*makeValid)(std::byte* blocks, int64_t count) = nullptr;

    bool isQuantised() const { return blockValues > 1; }
    size_t rowBytes(int64_t values) const { return values / blockValues * blockBytes; }
};

std::span<const TypeInfo> allTypes();

/// Null for an unknown name. Letter case is ignored.
const TypeInfo* findType(std::string_view name);

} // namespace opscope
