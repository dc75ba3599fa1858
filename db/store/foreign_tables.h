#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

namespace opscope {

struct TableVisitor {
    /// Gets a table's column names, and says whether to read its rows.
    std::function<bool(std::span<const std::string_view>)> wants;
    std::function<void(std::span<const std::string_view>)> takeRow;
};

/// Reads the tables of another program's SQLite database as text, from `file` or, if that is
/// empty, from `bytes`. The file is not changed, and nothing in it is run. Throws InputError.
void readForeignTables(const std::filesystem::path& file, std::string_view bytes,
                       const TableVisitor& visitor);

} // namespace opscope
