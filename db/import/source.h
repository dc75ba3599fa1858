#pragma once

#include "db/import/run_builder.h"
#include "db/import/text/lines.h"

#include <filesystem>

namespace opscope {

/// Where results come from.
struct Source {
    std::string name;
    ByteSource next;
    std::filesystem::path regularFile; ///< Empty for a pipe or a paste.
};

Source sourceOf(std::string_view bytes, const std::string& name);
/// `-` is standard input.
Source sourceOf(const std::filesystem::path& file);

/// Reads the first megabytes now. A program that feeds a pipe may take minutes over them.
Source readAhead(Source source);

/// Every run in the source, with the results that `spill` left in it.
std::vector<Run> readSource(const Source& source, RunBuilder::Spill spill);

} // namespace opscope
