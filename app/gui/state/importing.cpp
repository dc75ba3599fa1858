#include "app/gui/state/importing.h"

#include "app/report/text.h"
#include "db/analysis/unpaired.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <cstring>

namespace opscope {
namespace {

using Path = std::filesystem::path;

bool isDatabase(const Path& file) {
    try {
        const Store store(file, Store::Access::Read);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

/// A file manager hands files over in no useful order. Their names or their ages give one.
std::pair<int, std::filesystem::file_time_type> placeOf(const Path& file) {
    const auto says = [name = file.filename().string()](const char* word) {
        return strcasestr(name.c_str(), word) != nullptr ? 1 : 0;
    };
    std::error_code missing;
    return {says("after") + says("new") - says("before") - says("old"),
            std::filesystem::last_write_time(file, missing)};
}

/// The two sides, or else the runs as they were, with the reason in `remarks`.
std::vector<Run> asSides(const std::vector<std::vector<Run>>& inputs,
                         std::vector<std::string>& remarks) {
    try {
        if (inputs.size() == 2) {
            Run before = oneSide(inputs[0]);
            Run after = oneSide(inputs[1]);
            return {std::move(before), std::move(after)};
        }
        if (inputs.size() == 1 && inputs[0].size() > 1) {
            Sides sides = splitSides(inputs[0]);
            return {std::move(sides.before), std::move(sides.after)};
        }
    } catch (const InputError& error) {
        remarks.push_back(std::string("Not opened as a comparison: ") + error.what());
    }
    return {};
}

/// Stores the comparison unless it is there already. Null if the runs have no case in common.
std::optional<Choice> storeComparison(Store& store, const Run& before, const Run& after) {
    for (const ComparisonHeader& known : store.comparisons()) {
        if (known.beforeRun == before.id && known.afterRun == after.id) {
            return Choice{Choice::Kind::Comparison, known.id};
        }
    }
    Comparison comparison = compareRuns(before, after, Choice{}.tolerance);
    if (comparison.cases.empty()) {
        return std::nullopt;
    }
    store.add(comparison);
    return Choice{Choice::Kind::Comparison, comparison.id};
}

Opened importInputs(const Subject& current, std::vector<std::vector<Run>> inputs) {
    Opened opened;
    std::vector<Run> runs = asSides(inputs, opened.remarks);
    const bool twoSides = !runs.empty();
    if (!twoSides) {
        for (std::vector<Run>& input : inputs) {
            std::ranges::move(input, std::back_inserter(runs));
        }
    }
    Store store(current.database, Store::Access::Write);
    storeImported(store, runs);

    const Run& last = runs.back();
    const bool follows = runs.size() == 1 && current.run && current.run->origin != "measured" &&
                         current.run->id != last.id;
    const Run* before = twoSides ? &runs.front() : follows ? &*current.run : nullptr;
    const auto comparison =
        before != nullptr ? storeComparison(store, *before, last) : std::nullopt;
    std::string remark = "Imported " + countText(runs.size(), "run") + " into " +
                         current.database.filename().string() + ".";
    if (comparison) {
        remark += " “" + runName(*before) + "” is taken as before; Swap exchanges the sides.";
    } else if (twoSides) {
        remark += " They have no case in common.";
    }
    opened.remarks.insert(opened.remarks.begin(), remark);
    opened.subject =
        loadSubject(current.database, comparison.value_or(Choice{Choice::Kind::Run, last.id}));
    return opened;
}

} // namespace

Opened importText(const Subject& current, std::string_view text) {
    return importInputs(current, {readResults(text, "paste")});
}

Opened importFiles(const Subject& current, std::vector<Path> files) {
    if (files.size() == 1 && isDatabase(files.front())) {
        return {loadSubject(files.front(), {})};
    }
    std::ranges::stable_sort(files, {}, placeOf);
    std::vector<std::vector<Run>> inputs;
    std::ranges::transform(files, std::back_inserter(inputs), readResultFile);
    return importInputs(current, std::move(inputs));
}

} // namespace opscope
