#include "kernels/cases/args.h"

#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"
#include "kernels/quant/types.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {

const std::string& Args::word(std::string_view key) const {
    if (const auto* value = m_case.find(key)) {
        return *value;
    }
    if (const auto* known = m_form.findKey(key)) {
        return known->fallback;
    }
    throw std::logic_error(fmt::format("{} has no key {}", op(), key));
}

bool Args::isDefault(std::string_view key) const {
    const auto& value = word(key);
    return value == m_form.findKey(key)->fallback;
}

const std::string& Args::type(std::string_view key) const {
    const auto& name = word(key);
    if (findType(name) == nullptr) {
        throw InputError(
            fmt::format("unknown type '{}'; `opscope list types` names them", excerpt(name)));
    }
    return name;
}

const std::string& Args::typeAmong(std::initializer_list<std::string_view> allowed,
                                   std::string_view key) const {
    choice(key, allowed);
    return word(key);
}

int64_t Args::choice(std::string_view key, std::initializer_list<std::string_view> words) const {
    const auto* found = std::ranges::find(words, word(key));
    if (found == words.end()) {
        std::string expected;
        for (const auto allowed : words) {
            expected.append(expected.empty() ? "" : " or ")
                .append(allowed.empty() ? "empty" : allowed);
        }
        refuse(key, expected);
    }
    return found - words.begin();
}

double Args::epsilon() const {
    const double eps = real("eps");
    if (eps < 0) {
        refuse("eps", "0 or more");
    }
    return eps;
}

double Args::real(std::string_view key) const {
    const auto value = readReal(word(key));
    if (!value) {
        refuse(key, "a number");
    }
    return *value;
}

int64_t Args::integer(std::string_view key, int64_t least, int64_t most) const {
    const auto value = readInteger(word(key));
    if (!value || *value < least || *value > most) {
        refuse(key, fmt::format("a whole number from {} to {}", least, most));
    }
    return *value;
}

Shape Args::list(std::string_view key, int64_t least) const {
    const auto values = readList(word(key));
    const size_t length = std::ranges::count(m_form.findKey(key)->fallback, ',') + 1;
    const auto isInRange = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
    if (!values || values->size() != length || !std::ranges::all_of(*values, isInRange)) {
        refuse(key,
               fmt::format("a list of {} whole numbers from {} to {}", length, least, INT32_MAX));
    }
    Shape result{1, 1, 1, 1};
    std::ranges::copy(*values, result.begin());
    return result;
}

Shape Args::axes(std::string_view key) const {
    constexpr Shape inOrder{0, 1, 2, 3};
    const auto result = list(key, 0);
    if (result == Shape{}) {
        return inOrder;
    }
    if (!std::ranges::is_permutation(result, inOrder)) {
        refuse(key, "the axes 0, 1, 2 and 3 in some order");
    }
    return result;
}

void Args::refuse(std::string_view key, std::string_view expected) const {
    throw InputError(fmt::format("{} must be {}, not '{}'", key, expected, excerpt(word(key))));
}

std::optional<std::string> takeKey(Case& opCase, std::string_view key) {
    const auto* found = opCase.find(key);
    if (found == nullptr) {
        return std::nullopt;
    }
    std::string value = *found;
    std::erase_if(opCase.params, [&](const auto& param) { return param.first == key; });
    return value;
}

void offerKey(Case& opCase, std::string_view key, std::string_view value) {
    if (opCase.find(key) == nullptr) {
        opCase.params.emplace_back(key, value);
    }
}

void renameKey(Case& opCase, std::string_view from, std::string_view to) {
    for (auto& param : opCase.params) {
        if (param.first == from && opCase.find(to) == nullptr) {
            param.first = to;
        }
    }
}

} // namespace opscope
