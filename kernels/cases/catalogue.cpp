#include "kernels/cases/catalogue.h"

#include "kernels/cases/ops/exported.h"
#include "kernels/cases/ops/families.h"
#include "kernels/cases/syntax.h"
#include "kernels/quant/types.h"

#include <algorithm>

namespace opscope {
namespace {

Key::Kind kindOf(std::string_view fallback) {
    if (fallback.empty()) {
        return Key::Kind::Flag;
    }
    if (readInteger(fallback)) {
        return Key::Kind::Integer;
    }
    if (readReal(fallback)) {
        return Key::Kind::Real;
    }
    if (readList(fallback)) {
        return Key::Kind::List;
    }
    return findType(fallback) != nullptr ? Key::Kind::Type : Key::Kind::Word;
}

std::vector<Key> readKeys(std::string_view text) {
    std::vector<Key> keys;
    for (auto& [name, value] : splitCase("OP(" + std::string(text) + ")").params) {
        const size_t marks = std::ranges::count(value, '?');
        Key key{.name = name,
                .fallback = value.substr(marks),
                .isOptional = marks > 0,
                .isOptionalEverywhere = marks > 1};
        key.kind = kindOf(key.fallback);
        if (key.kind == Key::Kind::Real) {
            key.fallback = spellReal(*readReal(key.fallback));
        }
        keys.push_back(std::move(key));
    }
    return keys;
}

std::vector<OpForm> readCatalogue() {
    const std::pair<std::string_view, std::span<const OpSpec>> families[] = {
        {"matrix product", matrixOps()},
        {"matrix product", w4a16Ops()},
        {"attention", attentionOps()},
        {"element-wise", elementOps()},
        {"row-wise", rowOps()},
        {"data movement", movementOps()},
        {"convolution", convolutionOps()},
        {"image", imageOps()},
        {"recurrent", recurrentOps()},
        {"training", trainingOps()},
        {"fused chain", fusedOps()},
        {"experts", expertOps()},
    };
    std::vector<OpForm> forms;
    for (const auto& [family, specs] : families) {
        for (const auto& spec : specs) {
            const auto keys = readKeys(spec.keys);
            for (auto names = spec.names; !names.empty();) {
                const auto name = takeItem(names);
                forms.insert(std::ranges::upper_bound(forms, name, {}, &OpForm::name),
                             {std::string(name), family, keys, spec});
            }
        }
    }
    return forms;
}

} // namespace

const Key* OpForm::findKey(std::string_view key) const {
    const auto found = std::ranges::find(keys, key, &Key::name);
    return found == keys.end() ? nullptr : &*found;
}

std::span<const OpForm> allOpForms() {
    static const auto forms = readCatalogue();
    return forms;
}

std::span<const OpForm> formsOf(std::string_view op) {
    const auto forms = allOpForms();
    const auto found = std::ranges::equal_range(forms, op, {}, &OpForm::name);
    return {found.begin(), found.end()};
}

const OpForm* formOf(const Case& opCase) {
    if (opCase.find("sources") != nullptr) {
        static const OpForm exported{"", "", readKeys(exportedSpec().keys), exportedSpec()};
        return &exported;
    }
    const auto forms = formsOf(opCase.op);
    const auto knownKeys = [&](const OpForm& form) {
        return std::ranges::count_if(
            opCase.params, [&](const auto& param) { return form.findKey(param.first) != nullptr; });
    };
    return forms.empty() ? nullptr : &*std::ranges::max_element(forms, {}, knownKeys);
}

} // namespace opscope
