#pragma once

// The ops of a real model, as llama.cpp's export-graph-ops writes them.

#include "kernels/cases/case.h"

#include <map>
#include <span>

namespace opscope {

using OpNames = std::map<int64_t, std::string>;

/// A build's names for its op numbers, which move between versions of ggml.
struct OpNumbering {
    OpNames ops;
    OpNames unaryOps;
    OpNames gluOps;
};

/// Whether the text starts with a row of numbers, which no other suite or result file does.
bool isExportedOps(std::string_view text);

/// The file's cases, spelled as test-backend-ops prints them. Throws InputError for a damaged row.
std::vector<Case> readExportedOps(std::string_view text, std::string_view origin,
                                  const OpNumbering& writer);

/// The same where the writer is not known: it is the candidate under which every row makes sense.
/// Throws InputError where none does, or several do and disagree.
std::vector<Case> readExportedOpsOfAny(std::string_view text, std::string_view origin,
                                       std::span<const OpNumbering> candidates);

} // namespace opscope
