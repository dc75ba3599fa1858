#pragma once

#include "app/gui/widgets/theme.h"

#include <QComboBox>
#include <functional>

namespace opscope {

/// A drop-down list that reports only the user's own choices.
class Chooser : public QComboBox {
public:
    /// `help` is its tooltip, and its name for screen readers.
    Chooser(const QString& help, std::function<void(int item)> chosen) {
        setAccessibleName(help);
        setToolTip(help);
        setSizeAdjustPolicy(AdjustToContents);
        connect(this, &QComboBox::activated, this, std::move(chosen));
    }

    void setItems(const std::vector<std::string>& items, ptrdiff_t current) {
        clear();
        for (const std::string& item : items) {
            addItem(shown(item));
        }
        setCurrentIndex(static_cast<int>(current));
        setEnabled(items.size() > 1);
    }

    /// For long items: it takes the room that there is, however wide they are.
    void makeElastic() {
        setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
        setMinimumContentsLength(14);
    }
};

} // namespace opscope
