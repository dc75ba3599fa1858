#pragma once

#include <filesystem>
#include <string>

namespace opscope {

/// Empty for a file that cannot be read.
std::string contentOfFile(const std::filesystem::path& file);

/// The file appears whole or not at all. Throws InputError.
void replaceFile(const std::filesystem::path& file, std::string_view content);

/// A name under which our children can open one of our descriptors. It holds no blank.
std::filesystem::path pathOfDescriptor(int descriptor);

} // namespace opscope
