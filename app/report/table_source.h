#pragma once

#include "app/report/tables.h"

#include <memory>

namespace opscope {

/// A source that owns a table which is already made.
inline TableSource sourceOf(Table table) {
    const auto owned = std::make_shared<const Table>(std::move(table));
    return {owned->columns, owned->rows.size(),
            [owned](size_t row, size_t column) { return owned->rows[row][column]; }};
}

} // namespace opscope
