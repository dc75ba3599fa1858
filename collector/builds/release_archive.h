#pragma once

#include <filesystem>

namespace opscope {

/// Whether the file is a zip or tar archive, compressed or not.
bool isArchive(const std::filesystem::path& file);

/// Unpacks an archive's libraries and llama-bench into the user's cache, once per content, and
/// returns the folder.
std::filesystem::path unpackLibraries(const std::filesystem::path& file);

} // namespace opscope
