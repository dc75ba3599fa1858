#include "db/analysis/pattern_features.h"

#include "kernels/cases/case.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_map>

namespace opscope {
namespace {

std::optional<double> numberIn(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() && std::isfinite(number)
               ? std::optional(number)
               : std::nullopt;
}

class TableBuilder {
public:
    TableBuilder() {
        featureNamed("the op");
        featureNamed("the family");
    }

    void add(const ResultKey& key) {
        m_table.cases.emplace_back();
        if (key.threads) {
            put("threads", std::to_string(*key.threads));
        }
        Case opCase;
        try {
            opCase = parseCase(key.caseText);
        } catch (const InputError&) {
            return; // Imported benchmarks have names of any form.
        }
        put("the op", opCase.op);
        if (opCase.op.starts_with("MUL_MAT")) {
            put("the family", "matmuls");
        }
        for (const auto& [name, value] : opCase.params) {
            put(name, value);
            if (value.starts_with('[') && value.ends_with(']')) {
                putElements(name, std::string_view(value).substr(1, value.size() - 2));
            }
        }
    }

    FeatureTable finish() {
        std::vector<std::vector<uint32_t>> places;
        places.reserve(m_table.features.size());
        for (Feature& feature : m_table.features) {
            places.push_back(sortValues(feature));
        }
        for (auto& values : m_table.cases) {
            for (FeatureValue& each : values) {
                each.value = places[each.feature][each.value];
            }
        }
        return std::move(m_table);
    }

private:
    uint32_t featureNamed(const std::string& name) {
        const auto [found, isNew] = m_features.try_emplace(name, m_features.size());
        if (isNew) {
            m_table.features.push_back({name});
            m_values.emplace_back();
        }
        return found->second;
    }

    void put(const std::string& name, const std::string& value) {
        const uint32_t feature = featureNamed(name);
        if (m_table.valueOf(m_table.cases.size() - 1, feature)) {
            return;
        }
        const auto [found, isNew] = m_values[feature].try_emplace(value, m_values[feature].size());
        if (isNew) {
            m_table.features[feature].values.push_back(value);
        }
        m_table.cases.back().push_back({feature, found->second});
    }

    void putElements(const std::string& name, std::string_view list) {
        constexpr int mostDimensions = 4;
        for (int i = 0; i < mostDimensions && !list.empty(); ++i) {
            const std::string_view element = list.substr(0, list.find(','));
            put(name + "[" + std::to_string(i) + "]", std::string(element));
            list.remove_prefix(std::min(list.size(), element.size() + 1));
        }
    }

    /// Returns where each value went.
    static std::vector<uint32_t> sortValues(Feature& feature) {
        std::vector<std::pair<std::optional<double>, uint32_t>> order;
        order.reserve(feature.values.size());
        for (const std::string& value : feature.values) {
            order.emplace_back(numberIn(value), order.size());
        }
        feature.numeric =
            std::ranges::all_of(order, [](auto& each) { return each.first.has_value(); });
        std::ranges::sort(order);
        std::vector<uint32_t> places(order.size());
        std::vector<std::string> sorted;
        for (const auto& [number, index] : order) {
            places[index] = sorted.size();
            sorted.push_back(std::move(feature.values[index]));
        }
        feature.values = std::move(sorted);
        return places;
    }

    FeatureTable m_table;
    std::unordered_map<std::string, uint32_t> m_features;
    std::vector<std::unordered_map<std::string, uint32_t>> m_values;
};

} // namespace

std::optional<uint32_t> FeatureTable::valueOf(size_t row, uint32_t feature) const {
    const auto found = std::ranges::find(cases[row], feature, &FeatureValue::feature);
    return found == cases[row].end() ? std::nullopt : std::optional(found->value);
}

FeatureTable featuresOf(std::span<const ResultKey* const> keys) {
    TableBuilder builder;
    for (const ResultKey* key : keys) {
        builder.add(*key);
    }
    return builder.finish();
}

} // namespace opscope
