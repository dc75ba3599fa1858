#pragma once

// A whole subject as a file, for the Export menu and for `--export`.

#include "app/gui/state/subject.h"
#include "app/report/output.h"

#include <QString>

namespace opscope {

Document documentOf(const Subject& subject);
std::string reportOf(const Subject& subject, Format format);

/// A PDF of the document, or by the file's ending one chart of it as SVG or PNG: the named one, or
/// else the first. Throws InputError.
void saveDrawn(const Document& document, const QString& file, const std::string& chartName);

} // namespace opscope
