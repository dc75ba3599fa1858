#pragma once

#include "kernels/cases/catalogue.h"

namespace opscope {

/// A case's values, with defaults filled in. Each accessor throws InputError for a value of the
/// wrong kind. Numbers fit 32 bits, so the product of any two is safe to take.
class Args {
public:
    Args(const Case& opCase, const OpForm& form) : m_case(opCase), m_form(form) {}

    const std::string& op() const { return m_case.op; }
    /// Whether this form of the op has the key.
    bool knows(std::string_view key) const { return m_form.findKey(key) != nullptr; }
    bool isDefault(std::string_view key) const;

    const std::string& word(std::string_view key) const;
    const std::string& type(std::string_view key = "type") const;
    /// For ops that ggml refuses to build on any other type.
    const std::string& typeAmong(std::initializer_list<std::string_view> allowed,
                                 std::string_view key = "type") const;
    /// The place of the value among `words`.
    int64_t choice(std::string_view key, std::initializer_list<std::string_view> words) const;
    double real(std::string_view key) const;
    double epsilon() const;
    int64_t integer(std::string_view key, int64_t least = INT32_MIN,
                    int64_t most = INT32_MAX) const;
    int64_t count(std::string_view key) const { return integer(key, 1); }
    bool flag(std::string_view key) const { return integer(key, 0, 1) != 0; }

    /// A list as long as its default, filled up with ones.
    Shape list(std::string_view key, int64_t least) const;
    Shape shape(std::string_view key = "ne") const { return list(key, 1); }
    /// A permutation of the four axes. All zeros, like an absent key, means none.
    Shape axes(std::string_view key) const;

private:
    [[noreturn]] void refuse(std::string_view key, std::string_view expected) const;

    const Case& m_case;
    const OpForm& m_form;
};

/// For OpSpec::modernise. Removes a key and returns its value, if it was there.
std::optional<std::string> takeKey(Case& opCase, std::string_view key);
/// Adds a key unless the case has it already.
void offerKey(Case& opCase, std::string_view key, std::string_view value);
/// Leaves a case that has both keys as it is, for `lower` to refuse.
void renameKey(Case& opCase, std::string_view from, std::string_view to);

} // namespace opscope
