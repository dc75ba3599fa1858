#include "db/store/connection.h"

#include <array>
#include <charconv>

namespace opscope {

bool Query::next() {
    m_column = 0;
    return m_statement.executeStep();
}

void Query::bind(const std::string& text) { m_statement.bindNoCopy(++m_bound, text); }
void Query::bind(double number) { m_statement.bind(++m_bound, number); }

// The names are literals, so they last and end in a zero.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
void Query::bind(Status status) { m_statement.bindNoCopy(++m_bound, nameOf(status).data()); }
void Query::bind(Verdict verdict) { m_statement.bindNoCopy(++m_bound, nameOf(verdict).data()); }
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

void Query::bind(const std::vector<double>& numbers) {
    std::string json = "[";
    std::array<char, 32> digits{};
    for (const double number : numbers) {
        if (json.size() > 1) {
            json += ',';
        }
        // The shortest text that reads back as the same number.
        json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    }
    m_statement.bind(++m_bound, json + ']');
}

void Query::take(std::string& text) { text = m_statement.getColumn(m_column++).getString(); }

void Query::take(double& number) {
    const SQLite::Column column = m_statement.getColumn(m_column++);
    if (!column.isFloat() && !column.isInteger()) {
        refuseLastColumn();
    }
    number = column.getDouble();
}

void Query::take(int64_t& number) {
    const SQLite::Column column = m_statement.getColumn(m_column++);
    if (!column.isInteger()) {
        refuseLastColumn();
    }
    number = column.getInt64();
}

void Query::take(Status& status) {
    const auto named = statusNamed(get<std::string>());
    if (!named) {
        refuseLastColumn();
    }
    status = *named;
}

void Query::take(Verdict& verdict) {
    const auto named = verdictNamed(get<std::string>());
    if (!named) {
        refuseLastColumn();
    }
    verdict = *named;
}

void Query::take(std::vector<double>& numbers) {
    const auto json = get<std::string>();
    if (!json.starts_with('[') || !json.ends_with(']')) {
        refuseLastColumn();
    }
    const char* const end = &json.back();
    for (const char* next = &json[1]; next < end;) {
        const auto [stop, error] = std::from_chars(next, end, numbers.emplace_back());
        if (error != std::errc() || (stop != end && *stop != ',')) {
            refuseLastColumn();
        }
        next = stop + 1;
    }
}

void Query::refuseLastColumn() const {
    throw DamagedValue(std::string("a bad value in column ") +
                       m_statement.getColumnName(m_column - 1));
}

} // namespace opscope
