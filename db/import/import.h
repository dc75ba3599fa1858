#pragma once

// Reads other tools' results, and our own exports. The format is recognised by content.
// Every function throws InputError for content that holds no results or passes a limit.

#include "db/store/store.h"
#include "kernels/cases/case.h"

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

/// Stores those of the runs that the store lacks. Each other one becomes the stored run, under
/// the label that it has now.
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

struct Replayable {
    std::vector<Case> cases;
    std::vector<Case> unknown; ///< Ops, or forms of them, that the catalogue lacks.
    size_t others = 0;         ///< Results that are no op at all, such as whole models.
};

/// The cases of these results that can be measured again, so that a result file serves as a suite.
Replayable replayableCases(std::span<const Run> runs);

} // namespace opscope
