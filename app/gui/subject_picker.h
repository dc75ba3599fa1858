#pragma once

#include "app/gui/state/workspace.h"

#include <QWidget>

class QPushButton;

namespace opscope {

class Chooser;

/// Picks a comparison, a run, or a run and another to compare it with.
class SubjectPicker : public QWidget {
public:
    explicit SubjectPicker(Workspace& workspace);

    void refresh();

private:
    void list(const Subject& subject);

    Workspace& m_workspace;
    Chooser* m_first;
    Chooser* m_second;
    QPushButton* m_swap;
    std::weak_ptr<const Subject> m_listed;
    std::vector<Choice> m_choices; ///< By item of the first list.
};

} // namespace opscope
