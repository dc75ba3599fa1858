#include "app/report/catalogue.h"

#include "app/report/tables.h"
#include "kernels/cases/catalogue.h"
#include "kernels/cases/selection.h"
#include "kernels/quant/types.h"

#include <fmt/core.h>

namespace opscope {

using enum Column::Kind;

Document opsDocument() {
    Table table{{{"Op", Code},
                 {"Family"},
                 {"Keys", Code, "The keys that a case always shows, with their defaults."},
                 {"Optional keys", Code, "These are left out of a case at their defaults."}}};
    for (const OpForm& form : allOpForms()) {
        Case shown;
        Case optional;
        for (const Key& key : form.keys) {
            (key.isOptional ? optional : shown).params.emplace_back(key.name, key.fallback);
        }
        table.rows.push_back(
            {{form.name}, {std::string(form.family)}, {shown.paramText()}, {optional.paramText()}});
    }
    return {"", {{"Ops", {std::move(table)}}}};
}

Document typesDocument() {
    Table table{{{"Type", Code},
                 {"Block values", Number},
                 {"Block bytes", Number},
                 {"Bits per value", Number}}};
    for (const TypeInfo& type : allTypes()) {
        const double bits =
            8 * static_cast<double>(type.blockBytes) / static_cast<double>(type.blockValues);
        table.rows.push_back({{std::string(type.name)},
                              countCell(type.blockValues),
                              countCell(type.blockBytes),
                              {fmt::format("{:.2f}", bits), bits}});
    }
    return {"", {{"Types", {std::move(table)}}}};
}

Document suitesDocument() {
    Table table{{{"Suite", Code}, {"Cases", Number}, {"Description"}}};
    for (const Suite& suite : shippedSuites()) {
        table.rows.push_back(
            {{suite.name}, countCell(std::ssize(suite.cases)), {suite.description}});
    }
    return {"", {{"Suites", {std::move(table)}}}};
}

} // namespace opscope
