#pragma once

// Files that need Qt to draw them. They use the light theme and need no display. Each function
// throws InputError if it cannot write, and then leaves an existing file as it was.

#include "app/report/document.h"

#include <QByteArray>
#include <QString>

namespace opscope {

void saveBytes(const QByteArray& bytes, const QString& file);
/// As SVG or PNG, by the name's ending.
void saveChart(const Chart& chart, const QString& file);
void savePdf(const Document& document, const QString& file);

} // namespace opscope
