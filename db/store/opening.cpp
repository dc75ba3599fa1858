#include "db/store/opening.h"

#include <fmt/core.h>
#include <sqlite3.h>

namespace opscope {

std::string uriOf(const std::filesystem::path& file) {
    std::string uri = "file://";
    for (const char c : std::filesystem::absolute(file).string()) {
        uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:X}", int{c}) : std::string(1, c);
    }
    return uri;
}

void distrust(SQLite::Database& database) {
    constexpr int maxValueBytes = 64 << 20;
    sqlite3* const handle = database.getHandle();
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int feature : {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                              SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION}) {
        sqlite3_db_config(handle, feature, 0, nullptr);
    }
    sqlite3_drop_modules(handle, nullptr);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, maxValueBytes);
    sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
    database.exec("PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0");
}

int applicationIdOf(SQLite::Database& database) {
    return database.execAndGet("PRAGMA application_id").getInt();
}

} // namespace opscope
