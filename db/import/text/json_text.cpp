#include "db/import/text/json_text.h"

#include "db/import/input_limits.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"

#include <fmt/core.h>
#include <rapidjson/reader.h>

namespace opscope {
namespace {

constexpr std::string_view recordLists = "benchmarks runs results cases";
constexpr unsigned parseFlags = rapidjson::kParseNumbersAsStringsFlag |
                                rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag |
                                rapidjson::kParseTrailingCommasFlag;

/// Lines as a RapidJSON input stream.
class LineStream {
public:
    using Ch = char;

    LineStream(Lines& lines, std::string_view rest) : m_lines(lines), m_rest(rest) {}

    char Peek() const { return !m_rest.empty() ? m_rest.front() : m_atEnd ? '\0' : '\n'; }
    char Take() {
        const char c = Peek();
        if (m_rest.empty()) {
            m_atEnd = !m_lines.next();
            m_rest = m_lines.text();
        } else {
            m_rest.remove_prefix(1);
        }
        return c;
    }
    static size_t Tell() { return 0; }
    // Only parsing in place would call these.
    static char* PutBegin() { return nullptr; }
    static void Put(char /*c*/) {}
    static size_t PutEnd(char* /*begin*/) { return 0; }

    std::string_view rest() const { return m_rest; }

private:
    Lines& m_lines;
    std::string_view m_rest;
    bool m_atEnd = false;
};

/// Builds values from RapidJSON's events, and gives up each record as soon as it is whole.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
public:
    using Deliver = std::function<void(const JsonValue&, size_t line)>;

    TreeBuilder(const Lines& lines, Deliver deliver)
        : m_lines(lines), m_deliver(std::move(deliver)) {}

    bool Null() { return String("", 0, true); }
    bool Bool(bool value) { return String(value ? "1" : "0", 1, true); }
    bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        count(length);
        m_open.back().value.children.push_back({std::move(m_key), std::string(text, length)});
        m_key.clear();
        return true;
    }
    bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
        m_key.assign(text, length);
        return true;
    }
    bool StartObject() { return start(false); }
    bool StartArray() { return start(true); }
    bool EndObject(rapidjson::SizeType /*members*/) { return end(); }
    bool EndArray(rapidjson::SizeType /*elements*/) { return end(); }

private:
    struct Open {
        JsonValue value;
        bool isArray = false;
        size_t line = 0;
        size_t heldBefore = 0;
    };

    /// A long text counts as several values, so that the limit bounds memory.
    void count(size_t length) {
        m_held += 1 + (length + m_key.size()) / sizeof(JsonValue);
        if (m_held > limits::jsonValuesPerRecord) {
            throw InputError(
                fmt::format("line {}: a JSON record has more than the limit of {} values",
                            m_lines.number(), limits::jsonValuesPerRecord));
        }
    }

    bool start(bool isArray) {
        if (m_open.size() == limits::jsonDepth) {
            throw InputError(fmt::format("line {}: JSON is nested deeper than the limit of {}",
                                         m_lines.number(), limits::jsonDepth));
        }
        m_open.push_back({{m_key}, isArray, m_lines.number(), m_held});
        if (!isArray && isInRecordList(m_open.size() - 1)) {
            m_open.back().value.children = std::move(m_spare);
        }
        count(0);
        m_key.clear();
        return true;
    }

    /// Whether an object at this depth is a record. The outermost one always is.
    bool isInRecordList(size_t depth) const {
        return depth == 0 ||
               (m_open[depth - 1].isArray && isAmong(m_open[depth - 1].value.name, recordLists));
    }

    bool end() {
        Open closed = std::move(m_open.back());
        m_open.pop_back();
        if (!closed.isArray && isInRecordList(m_open.size())) {
            m_deliver(closed.value, closed.line);
            m_held = closed.heldBefore;
            m_spare = std::move(closed.value.children);
            m_spare.clear();
        } else {
            m_open.back().value.children.push_back(std::move(closed.value));
        }
        return true;
    }

    const Lines& m_lines;
    Deliver m_deliver;
    std::vector<Open> m_open;
    std::vector<JsonValue> m_spare; ///< The last record's memory.
    std::string m_key;
    size_t m_held = 0;
};

/// Skips what separates the objects of an array.
std::optional<std::string_view> objectAtStartOf(std::string_view text) {
    while (!text.empty() && contains("[], \t", text.substr(0, 1))) {
        text.remove_prefix(1);
    }
    if (!text.starts_with('{')) {
        return std::nullopt;
    }
    const auto inside = trimmed(text.substr(1));
    return inside.empty() || inside.starts_with('"') ? std::optional(text) : std::nullopt;
}

} // namespace

JsonText::Outcome JsonText::readObjects() {
    if (trimmed(m_lines.text()) == "[") {
        m_runs.markBreak();
        return Outcome::Read;
    }
    auto object = objectAtStartOf(m_lines.text());
    if (!object) {
        return Outcome::NoJson;
    }
    TreeBuilder tree(m_lines, [this](const JsonValue& record, size_t line) {
        m_readers.deliver(m_rows.rowOf(record), line);
    });
    for (rapidjson::Reader parser; object;) {
        const size_t firstLine = m_lines.number();
        LineStream stream(m_lines, *object);
        if (parser.Parse<parseFlags>(stream, tree).IsError()) {
            const bool movedOn = m_lines.number() > firstLine;
            m_runs.reportUnread(
                m_lines.number(),
                fmt::format("the JSON that starts on line {} breaks off", firstLine));
            return movedOn ? Outcome::BrokenOnLaterLine : Outcome::Read;
        }
        object = objectAtStartOf(stream.rest());
    }
    return Outcome::Read;
}

} // namespace opscope
