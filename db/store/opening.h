#pragma once

// What opening any SQLite file takes. Private to the store.

#include <SQLiteCpp/Database.h>
#include <filesystem>

namespace opscope {

constexpr int busyTimeoutMs = 60'000;

/// Names the file whatever characters its path has.
std::string uriOf(const std::filesystem::path& file);

/// A file may come from anyone, so nothing that it defines gets to run.
void distrust(SQLite::Database& database);

int applicationIdOf(SQLite::Database& database);

} // namespace opscope
