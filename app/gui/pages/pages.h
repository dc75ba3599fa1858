#pragma once

#include "app/gui/pages/page.h"

#include <array>

namespace opscope {

Page* makeResultsPage(Workspace& workspace);
Page* makeScalingPage(Workspace& workspace);
Page* makeLoopsPage(Workspace& workspace);
Page* makeSupportPage(Workspace& workspace);
Page* makeExplorerPage(Workspace& workspace);
Page* makeRooflinePage(Workspace& workspace);
Page* makeVariantsPage(Workspace& workspace);
Page* makeModelPage(Workspace& workspace);
Page* makeHistoryPage(Workspace& workspace);
Page* makeMachinesPage(Workspace& workspace);

/// In the order of their tabs.
inline constexpr std::array pageFactories{
    makeResultsPage, makeScalingPage, makeLoopsPage,    makeSupportPage,  makeExplorerPage,
    makeModelPage,   makeHistoryPage, makeMachinesPage, makeRooflinePage, makeVariantsPage,
};

} // namespace opscope
