#pragma once

// Reads other tools' results, and our own exports. The format is recognised by content.
// Every function throws InputError for content that holds no results or passes a limit.

#include "db/store/store.h"

#include <iosfwd>

namespace opscope {

/// The runs in a file or a paste, not yet stored. `name` labels them and appears in messages.
/// A row that looks like a result but cannot be read is reported in its run's notes.
std::vector<Run> readResults(std::string_view bytes, const std::string& name);

/// The same for a file; `-` is standard input.
std::vector<Run> readResultFile(const std::filesystem::path& file);

struct Imported {
    std::vector<RunHeader> runs; ///< As stored.
    bool isNew = true;           ///< False if the store held this content already.
};

/// Stores all of a file's runs or none, in little memory however large it is. Content that the
/// store holds already adds nothing.
Imported importResultFile(Store& store, const std::filesystem::path& file);

/// Stores those of the runs that the store lacks, and gives all of them their stored identity.
void storeImported(Store& store, std::span<Run> runs);

struct Sides {
    Run before;
    Run after;
};

/// The two sides in the runs of one paste. Throws InputError where there are not two.
Sides splitSides(std::vector<Run> runs);

/// The run that stands for one file in a comparison of two. Throws InputError where the file
/// itself holds several sides.
Run oneSide(std::vector<Run> runs);

} // namespace opscope
