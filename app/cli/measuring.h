#pragma once

#include "app/cli/command.h"
#include "app/cli/messages.h"
#include "collector/timing/collect.h"

namespace opscope {

/// Calls collectRun or collectComparison with a progress bar, and says how it ended.
template <class Collect>
auto measure(Collect collect, const Plan& plan, const Context& context) {
    auto collected = [&] {
        ProgressBar bar;
        return collect(plan, context.database, std::ref(bar));
    }();
    if (plan.resume && !collected.wasResumed) {
        tellUser(
            "nothing with the same builds, cases and conditions was stored, so this began anew");
    }
    if (collected.wasInterrupted) {
        tellUser("stopped; what was measured is stored, and --resume continues");
    }
    return collected;
}

} // namespace opscope
