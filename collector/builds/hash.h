#pragma once

#include <filesystem>
#include <string>

namespace opscope {

/// 32 hexadecimal digits. These tell contents apart; they do not resist forgery.
std::string hashOfText(std::string_view text);
std::string hashOfFile(const std::filesystem::path& file);

} // namespace opscope
