#include "db/import/import.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/error.h"

namespace opscope {
namespace {

std::optional<Case> replayable(const std::string& text) {
    // A bare name would get the catalogue's defaults, which are not what was measured.
    if (!contains(text, "=")) {
        return std::nullopt;
    }
    try {
        Case opCase = parseCase(text);
        std::erase_if(opCase.params, [](const auto& param) { return param.first == "time_per"; });
        return isUpper(opCase.op.front()) ? std::optional(std::move(opCase)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

} // namespace

Replayable replayableCases(std::span<const Run> runs) {
    Replayable found;
    for (const Run& run : runs) {
        for (const Result& result : run.results) {
            if (auto opCase = replayable(result.key.caseText)) {
                (workOf(*opCase) ? found.cases : found.unknown).push_back(std::move(*opCase));
            } else {
                ++found.others;
            }
        }
    }
    return found;
}

} // namespace opscope
