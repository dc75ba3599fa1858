#pragma once

#include "collector/model/recording.h"
#include "collector/worker/subprocess.h"

namespace opscope {

struct Recorded : Recording {
    Ended ended;
};

enum class Computing {
    AsUsual,
    Skipped, ///< The program gets garbage, at once. Only for one that ignores its results.
};

/// Runs the program with the recorder preloaded.
Recorded recordProgram(Invocation invocation, Computing computing);

} // namespace opscope
