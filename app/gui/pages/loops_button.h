#pragma once

#include "app/gui/state/workspace.h"

#include <QPushButton>

class QProcess;

namespace opscope {

/// Leads from the selected case to its loops. For a slower case that has none yet, it first runs
/// `opscope profile`.
class LoopsButton : public QPushButton {
public:
    explicit LoopsButton(Workspace& workspace);

    /// Catches up with the selection. It hides where it has nothing to offer.
    void refresh();

private:
    void profile();
    void finishProfiling();

    Workspace& m_workspace;
    QProcess* m_profiler;
    bool m_hasLoops = false;
    std::optional<ResultKey> m_awaited; ///< The case to show once its profile has been read.
    std::shared_ptr<const Subject> m_profiled;
};

} // namespace opscope
