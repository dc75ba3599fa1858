#pragma once

// The identity of a test of a whole model, whichever tool or layout spelled it.

#include "db/import/row.h"
#include "db/store/records.h"
#include "kernels/cases/case.h"

namespace opscope {

/// The columns of one table that are llama.cpp's settings.
class ModelSettings {
public:
    ModelSettings() = default;
    explicit ModelSettings(const Columns& columns);

    static bool isSetting(std::string_view columnName);

    /// Adds the settings that are not at their default, which is all that a Markdown table shows.
    void addTo(Case& test, const Row& row, std::string_view backend = {}) const;

    /// A row of llama-bench as `pp512(model=...,depth=4096,fa=1)`, with its backend, threads and
    /// tokens, and no time yet. Throws BadRow.
    Result resultOf(const Row& row) const;

private:
    std::vector<std::pair<size_t, size_t>> m_columnsBySetting;
};

/// Sets the time in which the result's tokens pass at this rate.
void setTokenRate(Result& result, double tokensPerSecond);

} // namespace opscope
