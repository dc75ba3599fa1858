#include "db/analysis/unpaired.h"
#include "db/import/import.h"
#include "kernels/cases/error.h"

// The format is recognised by content, so one target reaches every parser.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    using namespace opscope;
    try {
        Sides sides = splitSides(readResults({data, size}, "fuzz"));
        compareRuns(std::move(sides.before), std::move(sides.after), 0.03);
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
