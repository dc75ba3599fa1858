#pragma once

#include "app/report/fields.h"

#include <iosfwd>
#include <memory>

namespace opscope {

/// Streams one JSON object. All that is not ASCII is escaped, so no terminal acts on it.
/// Inside an array, names are ignored.
class JsonWriter final : public Fields {
public:
    explicit JsonWriter(std::ostream& stream);
    ~JsonWriter() override;

    void text(std::string_view name, std::string_view value) override;
    void number(std::string_view name, std::optional<double> value) override;
    void flag(std::string_view name, std::optional<bool> value) override;
    void texts(std::string_view name, std::span<const std::string> values);
    void numbers(std::string_view name, std::span<const double> values);
    void facts(std::string_view name, const Facts& values);

    void beginObject(std::string_view name = {});
    void beginArray(std::string_view name = {});
    /// Closes the innermost object or array. Closing the outermost object ends the text.
    void end();

    /// An array with one object for each item, which `fill` gives its fields.
    template <class Items, class Fill>
    void objects(std::string_view name, const Items& items, Fill fill) {
        beginArray(name);
        for (const auto& item : items) {
            beginObject();
            fill(item);
            end();
        }
        end();
    }

private:
    void key(std::string_view name);
    void string(std::string_view value);

    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace opscope
