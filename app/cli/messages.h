#pragma once

// What goes to standard error.

#include "collector/timing/plan.h"

namespace opscope {

/// One line, whatever the message holds.
void tellUser(std::string_view message);

/// A bar that is redrawn in place on a terminal, and an occasional line in a log.
class ProgressBar {
public:
    ProgressBar();
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void operator()(const Progress& progress);

private:
    bool m_isTerminal;
    bool m_isDrawn = false;
    double m_lastLineSeconds = 0;
};

} // namespace opscope
