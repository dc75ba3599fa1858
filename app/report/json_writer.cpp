#include "app/report/json_writer.h"

#include "app/report/text.h"

#include <cmath>
#include <ostream>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace opscope {

struct JsonWriter::State {
    explicit State(std::ostream& target) : stream(target) {}

    std::ostream& stream;
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer{
        buffer};
    std::vector<char> open;
};

JsonWriter::JsonWriter(std::ostream& stream) : m_state(std::make_unique<State>(stream)) {
    beginObject();
}

JsonWriter::~JsonWriter() = default;

void JsonWriter::key(std::string_view name) {
    if (!m_state->open.empty() && m_state->open.back() == '{') {
        string(name);
    }
}

void JsonWriter::string(std::string_view value) {
    const std::string valid = validUtf8(value);
    m_state->writer.String(valid.c_str(), static_cast<rapidjson::SizeType>(valid.size()));
}

void JsonWriter::text(std::string_view name, std::string_view value) {
    key(name);
    if (value.empty()) {
        m_state->writer.Null();
    } else {
        string(value);
    }
}

void JsonWriter::number(std::string_view name, std::optional<double> value) {
    key(name);
    if (!value || !std::isfinite(*value)) {
        m_state->writer.Null();
    } else if (isWholeNumber(*value)) {
        m_state->writer.Int64(std::llround(*value));
    } else {
        m_state->writer.Double(*value);
    }
}

void JsonWriter::flag(std::string_view name, std::optional<bool> value) {
    key(name);
    value ? m_state->writer.Bool(*value) : m_state->writer.Null();
}

void JsonWriter::texts(std::string_view name, std::span<const std::string> values) {
    beginArray(name);
    for (const std::string& value : values) {
        string(value);
    }
    end();
}

void JsonWriter::numbers(std::string_view name, std::span<const double> values) {
    beginArray(name);
    for (const double value : values) {
        number({}, value);
    }
    end();
}

void JsonWriter::facts(std::string_view name, const Facts& values) {
    beginObject(name);
    for (const auto& [fact, value] : values) {
        key(fact);
        string(value);
    }
    end();
}

void JsonWriter::beginObject(std::string_view name) {
    key(name);
    m_state->writer.StartObject();
    m_state->open.push_back('{');
}

void JsonWriter::beginArray(std::string_view name) {
    key(name);
    m_state->writer.StartArray();
    m_state->open.push_back('[');
}

void JsonWriter::end() {
    auto& [stream, buffer, writer, open] = *m_state;
    const bool isObject = open.back() == '{';
    isObject ? writer.EndObject() : writer.EndArray();
    open.pop_back();
    // A line for each result or case keeps the text fit for grep and diff.
    if (open.empty() || (isObject && open.back() == '[' && open.size() <= 4)) {
        buffer.Put('\n');
    }
    if (open.empty() || buffer.GetSize() > 1 << 16) {
        stream.write(buffer.GetString(), static_cast<std::streamsize>(buffer.GetSize()));
        buffer.Clear();
    }
}

} // namespace opscope
