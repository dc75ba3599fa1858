#include "db/store/foreign_tables.h"

#include "db/store/opening.h"
#include "db/store/schema.h"
#include "kernels/cases/error.h"

#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>
#include <vector>

namespace opscope {
namespace {

/// Generated columns are expressions from the file, so tables that have any are left alone.
std::vector<std::string> queriesForTables(SQLite::Database& database) {
    std::vector<std::string> queries;
    SQLite::Statement tables(database, R"(
        SELECT printf('SELECT * FROM "%w"', name) FROM sqlite_master AS t
        WHERE type = 'table' AND rootpage > 0
          AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(t.name) WHERE hidden))");
    while (tables.executeStep()) {
        queries.push_back(tables.getColumn(0).getString());
    }
    return queries;
}

void readTable(SQLite::Statement rows, const TableVisitor& visitor) {
    std::vector<std::string_view> cells(rows.getColumnCount());
    for (int i = 0; i < rows.getColumnCount(); ++i) {
        cells[i] = rows.getColumnName(i);
    }
    if (!visitor.wants(cells)) {
        return;
    }
    while (rows.executeStep()) {
        for (int i = 0; i < rows.getColumnCount(); ++i) {
            cells[i] = rows.getColumn(i).getText();
        }
        visitor.takeRow(cells);
    }
}

} // namespace

void readForeignTables(const std::filesystem::path& file, std::string_view bytes,
                       const TableVisitor& visitor) try {
    SQLite::Database database(file.empty() ? ":memory:" : uriOf(file),
                              SQLITE_OPEN_URI | SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                              busyTimeoutMs);
    if (file.empty()) {
        // SQLite takes the buffer as writable, and the flag keeps it from writing.
        auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
        const auto size = static_cast<sqlite3_int64>(bytes.size());
        database.check(sqlite3_deserialize(database.getHandle(), "main", data, size, size,
                                           SQLITE_DESERIALIZE_READONLY));
    }
    distrust(database);
    if (applicationIdOf(database) == schema::applicationId) {
        throw InputError("it is an opscope database; open it with --db");
    }
    for (const std::string& query : queriesForTables(database)) {
        readTable({database, query}, visitor);
    }
} catch (const SQLite::Exception& error) {
    throw InputError(std::string("SQLite cannot read it: ") + error.what());
}

} // namespace opscope
