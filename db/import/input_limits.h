#pragma once

// Input past these is refused. docs/importing.md states them.

#include <cstddef>

namespace opscope::limits {

constexpr size_t mebibyte = size_t{1} << 20;

constexpr size_t fileBytes = 16384 * mebibyte;
constexpr size_t pipedDatabaseBytes = 256 * mebibyte;
constexpr size_t bytesWithoutResult = 64 * mebibyte;
constexpr size_t lineBytes = 16 * mebibyte;
constexpr size_t columns = 2000;
constexpr size_t jsonDepth = 64;
constexpr size_t jsonValuesPerRecord = 1'000'000;
constexpr size_t runs = 100'000;

} // namespace opscope::limits
