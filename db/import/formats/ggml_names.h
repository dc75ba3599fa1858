#pragma once

// What the readers of ggml's and llama.cpp's tools share.

#include "db/import/row.h"
#include "db/store/records.h"
#include "kernels/cases/case.h"
#include "kernels/plugin/backend_name.h"

namespace opscope {

/// Throws BadRow.
Case readCase(std::string_view text);
Case readCase(const Field& op, const Field& params);

/// Sets a result's FLOP and bytes from the catalogue, if it knows the case: some builds print
/// wrong ones.
void setKnownWork(Result& result, const Case& opCase);

/// Appends a parameter, with the characters that a case's grammar reserves replaced.
void addParam(Case& target, std::string_view key, std::string_view value);

} // namespace opscope
