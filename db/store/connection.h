#pragma once

// The one wrapper around SQLite. Private to the store.

#include "db/store/store.h"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <concepts>
#include <tuple>
#include <utility>

namespace opscope {

/// The file holds something that opscope would never have written.
class DamagedValue : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// One execution of a prepared statement. Bound text is not copied, and must outlive it.
class Query {
public:
    template <class... Values>
    explicit Query(SQLite::Statement& statement, const Values&... values) : m_statement(statement) {
        (bind(values), ...);
    }
    ~Query() { m_statement.tryReset(); }
    Query(const Query&) = delete;
    Query& operator=(const Query&) = delete;

    /// Moves to the next row, if there is one.
    bool next();

    /// Fills values, or tuples of references, from the row's next columns.
    template <class... Values>
    void read(Values&&... values) {
        (take(values), ...);
    }

    template <class Value>
    Value get() {
        Value value{};
        take(value);
        return value;
    }

private:
    void bind(const std::string& text);
    void bind(double number);
    void bind(Status status);
    void bind(Verdict verdict);
    void bind(const std::vector<double>& numbers);
    void bind(std::integral auto number) {
        m_statement.bind(++m_bound, static_cast<int64_t>(number));
    }
    template <class Value>
    void bind(const std::optional<Value>& value) {
        if (value) {
            bind(*value);
        } else {
            m_statement.bind(++m_bound);
        }
    }
    template <class... Values>
    void bind(const std::tuple<Values...>& values) {
        std::apply([this](const auto&... value) { (this->bind(value), ...); }, values);
    }

    void take(std::string& text);
    void take(double& number);
    void take(int64_t& number);
    void take(bool& flag) { flag = get<int64_t>() != 0; }
    void take(Status& status);
    void take(Verdict& verdict);
    void take(std::vector<double>& numbers);
    template <std::integral Integer>
    void take(Integer& number) {
        const auto wide = get<int64_t>();
        if (!std::in_range<Integer>(wide)) {
            refuseLastColumn();
        }
        number = static_cast<Integer>(wide);
    }
    template <class Value>
    void take(std::optional<Value>& value) {
        if (m_statement.isColumnNull(m_column)) {
            ++m_column;
            value.reset();
        } else {
            take(value.emplace());
        }
    }
    template <class... Values>
    void take(std::tuple<Values&...>& values) {
        std::apply([this](auto&... value) { (this->take(value), ...); }, values);
    }

    [[noreturn]] void refuseLastColumn() const;

    SQLite::Statement& m_statement;
    int m_bound = 0;
    int m_column = 0;
};

class Connection {
public:
    Connection(const std::filesystem::path& file, Store::Access access);

    /// Runs `work` in a transaction, or in the one that is open. Failures become InputError.
    void transact(Store::Access access, const std::function<void()>& work);

    /// `sql` is a literal: statements are kept by its address.
    template <class... Values>
    Query query(const char* sql, const Values&... values) {
        return Query(prepared(sql), values...);
    }
    template <class... Values>
    void execute(const char* sql, const Values&... values) {
        query(sql, values...).next();
    }
    template <class Value, class... Values>
    Value scalar(const char* sql, const Values&... values) {
        Query row = query(sql, values...);
        row.next();
        return row.get<Value>();
    }

    int64_t lastId() const { return m_database->getLastInsertRowid(); }
    const std::string& name() const { return m_name; }

private:
    SQLite::Statement& prepared(const char* sql);
    void refuseForeignFile(const std::filesystem::path& file) const;
    void checkOrCreateSchema(Store::Access access);
    [[noreturn]] void throwExplained() const;
    [[noreturn]] void throwForeign() const;

    std::string m_name;
    std::unique_ptr<SQLite::Database> m_database;
    std::map<const char*, SQLite::Statement> m_statements;
    bool m_inTransaction = false;
};

} // namespace opscope
