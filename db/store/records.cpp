#include "db/store/records.h"

#include <algorithm>
#include <array>

namespace opscope {
namespace {

using namespace std::string_view_literals;

// In the order of the enumerators.
constexpr std::array statusNames{"ok"sv, "unsupported"sv, "wrong"sv, "crashed"sv, "timeout"sv};
constexpr std::array verdictNames{"slower"sv,    "faster"sv,  "same"sv,
                                  "undecided"sv, "unrated"sv, "failed"sv};

template <class Enum, size_t Count>
std::optional<Enum> named(const std::array<std::string_view, Count>& names, std::string_view name) {
    const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    return index < Count ? std::optional(static_cast<Enum>(index)) : std::nullopt;
}

} // namespace

std::string_view nameOf(Status status) { return statusNames.at(static_cast<size_t>(status)); }
std::string_view nameOf(Verdict verdict) { return verdictNames.at(static_cast<size_t>(verdict)); }

std::optional<Status> statusNamed(std::string_view name) {
    return named<Status>(statusNames, name);
}
std::optional<Verdict> verdictNamed(std::string_view name) {
    return named<Verdict>(verdictNames, name);
}

} // namespace opscope
