#pragma once

#include "app/gui/pages/page.h"

#include <array>

namespace opscope {

Page* makeResultsPage(Workspace& workspace);
Page* makeScalingPage(Workspace& workspace);
Page* makeLoopsPage(Workspace& workspace);
Page* makeSupportPage(Workspace& workspace);
Page* makeExplorerPage(Workspace& workspace);

/// In the order of their tabs.
inline constexpr std::array pageFactories{
    makeResultsPage, makeScalingPage, makeLoopsPage, makeSupportPage, makeExplorerPage,
};

} // namespace opscope
