#pragma once

#include "app/report/document.h"

#include <QTextBrowser>

namespace opscope {

/// Sentences and small tables from a document. Charts are left to ChartView.
class TextView : public QTextBrowser {
public:
    TextView();

    /// Empty sections are left out, and with nothing to say it hides.
    void setSections(const std::vector<Section>& sections);

    /// As high as its text, up to a third of the window.
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return {200, 30}; }
};

} // namespace opscope
