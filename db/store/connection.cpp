#include "db/store/connection.h"

#include "db/store/opening.h"
#include "db/store/schema.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>
#include <sqlite3.h>

namespace opscope {
namespace {

namespace fs = std::filesystem;

bool hasTables(SQLite::Database& database) {
    return database.execAndGet("PRAGMA schema_version").getInt() != 0;
}

} // namespace

Connection::Connection(const fs::path& file, Store::Access access) : m_name(file.string()) {
    const bool writing = access == Store::Access::Write;
    std::error_code ignored;
    const fs::file_type type = fs::status(file, ignored).type();
    if (file.empty() || (type == fs::file_type::not_found && !writing)) {
        throw InputError(fmt::format(
            "there is no database at '{}'; measure or import something, or name one with --db",
            m_name));
    }
    try {
        if (type == fs::file_type::regular) {
            refuseForeignFile(file);
        } else if (type != fs::file_type::not_found && type != fs::file_type::none) {
            throwForeign();
        }
        // A reader asks for write access too, and gets it where the file allows: rolling back what
        // a killed writer left behind needs it.
        const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE |
                          (writing ? SQLITE_OPEN_CREATE : 0);
        m_database = std::make_unique<SQLite::Database>(uriOf(file), flags, busyTimeoutMs);
        distrust(*m_database);
        m_database->exec(writing ? "PRAGMA foreign_keys = ON" : "PRAGMA query_only = ON");
    } catch (...) {
        throwExplained();
    }
    transact(access, [&] { checkOrCreateSchema(access); });
}

// An ordinary connection would recover or checkpoint another program's database just by looking.
void Connection::refuseForeignFile(const fs::path& file) const {
    try {
        SQLite::Database probe(uriOf(file) + "?immutable=1",
                               SQLITE_OPEN_URI | SQLITE_OPEN_READONLY);
        if (hasTables(probe) && applicationIdOf(probe) != schema::applicationId) {
            throwForeign();
        }
    } catch (const SQLite::Exception& error) {
        // Without locks, a write in progress looks like damage. The real connection can tell.
        if (error.getErrorCode() != SQLITE_CORRUPT) {
            throw;
        }
    }
}

void Connection::checkOrCreateSchema(Store::Access access) {
    if (!hasTables(*m_database)) {
        if (access == Store::Access::Read) {
            throw InputError(fmt::format("'{}' is empty; measure or import something", m_name));
        }
        m_database->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}{}",
                                     schema::applicationId, schema::version, schema::definition(),
                                     schema::profileDefinition()));
        return;
    }
    if (applicationIdOf(*m_database) != schema::applicationId) {
        throwForeign();
    }
    const int version = m_database->execAndGet("PRAGMA user_version").getInt();
    if (version > schema::version) {
        throw InputError(fmt::format("'{}' was written by a newer opscope (format {}; this one "
                                     "reads {}); update opscope to open it",
                                     m_name, version, schema::version));
    }
    if (version < 1) {
        throw DamagedValue("no format version");
    }
    // Writing would spread damage. A reader checks only the pages that it reads, and so opens a
    // large file at once.
    if (access == Store::Access::Write &&
        m_database->execAndGet("PRAGMA quick_check(1)").getString() != "ok") {
        throw DamagedValue("it fails SQLite's integrity check");
    }
}

void Connection::transact(Store::Access access, const std::function<void()>& work) {
    if (m_inTransaction) {
        work();
        return;
    }
    try {
        m_inTransaction = true;
        m_database->exec(access == Store::Access::Write ? "BEGIN IMMEDIATE" : "BEGIN");
        work();
        m_database->exec("COMMIT");
        m_inTransaction = false;
    } catch (...) {
        m_inTransaction = false;
        m_database->tryExec("ROLLBACK");
        throwExplained();
    }
}

SQLite::Statement& Connection::prepared(const char* sql) {
    return m_statements.try_emplace(sql, *m_database, sql).first->second;
}

void Connection::throwForeign() const {
    throw InputError(fmt::format(
        "'{}' is not an opscope database; if it holds results, `opscope import` may read it",
        m_name));
}

void Connection::throwExplained() const {
    const auto damaged = [this](const std::exception& error) {
        return InputError(fmt::format("'{}' is damaged ({}) and was left as it is; restore a copy, "
                                      "or try sqlite3's .recover",
                                      m_name, error.what()));
    };
    try {
        throw;
    } catch (const DamagedValue& error) {
        throw damaged(error);
    } catch (const SQLite::Exception& error) {
        const char* advice = "check the disk";
        switch (error.getErrorCode()) {
        case SQLITE_NOTADB:
            throwForeign();
        case SQLITE_BUSY:
            advice = "another program has held it for a minute; try again, or use another --db";
            break;
        case SQLITE_FULL:
            advice = "free some space; what was stored before is safe";
            break;
        case SQLITE_READONLY:
            advice = error.getExtendedErrorCode() == SQLITE_READONLY_ROLLBACK
                         ? "undoing an interrupted write needs write access; copy it and its "
                           "-journal file to a folder of your own"
                         : "it and its folder must be writable; name another with --db";
            break;
        case SQLITE_CANTOPEN:
        case SQLITE_PERM:
            advice = "check that its folder exists and that you have access";
            break;
        case SQLITE_IOERR:
        case SQLITE_NOMEM:
            break;
        default:
            throw damaged(error);
        }
        throw InputError(fmt::format("cannot use '{}' ({}): {}", m_name, error.what(), advice));
    }
}

} // namespace opscope
