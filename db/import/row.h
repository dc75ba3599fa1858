#pragma once

// One record whose values are read by name, whether from a table, SQL, SQLite or JSON.

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opscope {

/// Why one row cannot be read. It is reported with its line, and the import goes on.
class BadRow : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Lower-case words joined by `_`: `Build Commit` and `build_commit` are one column.
std::string columnName(std::string_view title);

class Columns {
public:
    static constexpr size_t absent = SIZE_MAX;

    Columns() = default;
    explicit Columns(std::span<const std::string_view> titles, char delimiter = ',');

    size_t size() const { return m_names.size(); }
    const std::string& title(size_t index) const { return m_titles[index]; }
    const std::string& name(size_t index) const { return m_names[index]; }
    size_t find(std::string_view name) const;
    template <class... Names>
    bool has(Names... names) const {
        return ((find(names) != absent) && ...);
    }

    char delimiter() const { return m_delimiter; }
    /// Differs between any two headers that were read.
    size_t serial() const { return m_serial; }

private:
    std::vector<std::string> m_titles;
    std::vector<std::string> m_names;
    char m_delimiter = 0;
    size_t m_serial = 0;
};

/// One value with its name. Whatever is absent, empty or `NA` has no number.
struct Field {
    std::string_view name;
    std::string_view text;
    bool hasDecimalComma = false; ///< Settles what `1,234` means.

    std::string string() const { return std::string(text); }
    /// These throw BadRow for text that is not of their kind.
    std::optional<double> number() const;
    std::optional<int> count() const;
    std::optional<bool> flag() const;
    /// Also throws where there is no number.
    double positive() const;
    [[noreturn]] void refuse(std::string_view expected) const;
};

/// Scalars are kept as text, so that `12` and `"12"` read alike.
struct JsonValue {
    std::string name;
    std::string text;
    std::vector<JsonValue> children;

    /// An empty value where there is no such member.
    const JsonValue& operator[](std::string_view member) const;
    Field field() const { return {name, text}; }
    Field field(std::string_view member) const { return {member, (*this)[member].text}; }
};

struct Row {
    const Columns& columns;
    std::span<const std::string_view> cells;
    const JsonValue* object = nullptr;

    Field at(size_t index) const;
    Field operator[](std::string_view name) const;
    /// What only JSON can hold; empty otherwise.
    const JsonValue& nested(std::string_view name) const;
};

/// Shows JSON objects as rows, each of which lasts until the next.
class ObjectRows {
public:
    Row rowOf(const JsonValue& object);

private:
    Columns m_columns;
    std::vector<std::string_view> m_cells;
};

} // namespace opscope
