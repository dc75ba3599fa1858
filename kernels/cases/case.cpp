#include "kernels/cases/case.h"

#include "kernels/cases/catalogue.h"
#include "kernels/cases/syntax.h"
#include "kernels/quant/types.h"

#include <algorithm>

namespace opscope {
namespace {

void normaliseInteger(std::string& value) {
    if (value == "true" || value == "false") {
        value = value == "true" ? "1" : "0";
    } else if (value.starts_with('0') || value.starts_with('-')) {
        if (const auto number = readInteger(value)) {
            value = std::to_string(*number);
        }
    }
}

void normaliseList(const Key& key, std::string& value) {
    auto list = readList(value);
    if (!list || list->empty()) {
        return;
    }
    // Sizes and repeats may leave out their trailing ones.
    if (key.name.starts_with("ne") || key.name.starts_with("nr") || key.name == "bs") {
        const size_t length = std::ranges::count(key.fallback, ',') + 1;
        list->resize(std::max(length, list->size()), 1);
    }
    value = spellList(*list);
}

/// A value that is not of its key's kind stays as it is, for `lower` to refuse.
void normalise(const Key& key, std::string& value) {
    if (key.kind == Key::Kind::Integer) {
        normaliseInteger(value);
    } else if (key.kind == Key::Kind::List) {
        normaliseList(key, value);
    } else if (key.kind == Key::Kind::Real) {
        if (const auto number = readReal(value)) {
            value = spellReal(*number);
        }
    } else if (key.kind == Key::Kind::Type) {
        if (const auto* type = findType(value)) {
            value = type->name;
        }
    }
}

enum class Optional { LeaveOut, WriteOut };

/// Puts the form's keys first, in its order, and unknown keys after them, sorted.
void arrange(Case& opCase, const OpForm& form, Optional optional) {
    auto& params = opCase.params;
    auto next = params.begin();
    for (const auto& key : form.keys) {
        const bool isAlwaysShown =
            optional == Optional::WriteOut ? !key.isOptionalEverywhere : !key.isOptional;
        const auto given = std::find_if(next, params.end(),
                                        [&](const auto& param) { return param.first == key.name; });
        if (given == params.end()) {
            if (isAlwaysShown) {
                next = params.emplace(next, key.name, key.fallback) + 1;
            }
            continue;
        }
        if (given->second != key.fallback) {
            normalise(key, given->second);
        }
        if (!isAlwaysShown && given->second == key.fallback) {
            std::iter_swap(given, params.end() - 1);
            params.pop_back();
        } else {
            std::iter_swap(given, next++);
        }
    }
    std::sort(next, params.end());
}

void capitaliseKnownOp(std::string& op) {
    const auto isLower = [](char c) { return c >= 'a' && c <= 'z'; };
    if (std::ranges::none_of(op, isLower)) {
        return;
    }
    auto capitals = op;
    for (char& c : capitals) {
        c = isLower(c) ? static_cast<char>(c - 'a' + 'A') : c;
    }
    if (!formsOf(capitals).empty()) {
        op = capitals;
    }
}

void appendParams(std::string& text, const Case& opCase) {
    for (const auto& param : opCase.params) {
        if (&param != opCase.params.data()) {
            text += ',';
        }
        text += param.first;
        if (!param.second.empty()) {
            text += '=';
            text += param.second;
        }
    }
}

} // namespace

std::string Case::text() const {
    std::string result;
    result.reserve(op.size() + 16 * params.size());
    result += op;
    result += '(';
    appendParams(result, *this);
    result += ')';
    return result;
}

std::string Case::paramText() const {
    std::string result;
    appendParams(result, *this);
    return result;
}

const std::string* Case::find(std::string_view key) const {
    for (const auto& [name, value] : params) {
        if (name == key) {
            return &value;
        }
    }
    return nullptr;
}

Case parseCase(std::string_view text) {
    auto result = splitCase(text);
    capitaliseKnownOp(result.op);
    if (const auto* form = formOf(result)) {
        if (form->spec.modernise != nullptr) {
            form->spec.modernise(result);
        }
        arrange(result, *form, Optional::LeaveOut);
    }
    return result;
}

Case withDefaults(const Case& opCase) {
    auto result = opCase;
    if (const auto* form = formOf(result)) {
        arrange(result, *form, Optional::WriteOut);
    }
    return result;
}

} // namespace opscope
