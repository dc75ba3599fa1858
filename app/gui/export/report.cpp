#include "app/gui/export/report.h"

#include "app/gui/export/drawing.h"
#include "app/report/documents.h"
#include "kernels/cases/error.h"

#include <sstream>

namespace opscope {

Document documentOf(const Subject& subject) {
    if (subject.sides().empty()) {
        throw InputError(subject.database.string() + " holds no results to export");
    }
    return subject.comparison ? comparisonDocument(*subject.comparison)
                              : runsDocument({&*subject.run, 1});
}

std::string reportOf(const Subject& subject, Format format) {
    std::ostringstream text;
    if (subject.comparison) {
        writeComparison({text, format}, *subject.comparison);
    } else if (subject.run) {
        writeRuns({text, format}, {&*subject.run, 1});
    }
    return std::move(text).str();
}

void saveDrawn(const Document& document, const QString& file, const std::string& chartName) {
    if (file.endsWith(".pdf", Qt::CaseInsensitive)) {
        savePdf(document, file);
        return;
    }
    std::string names;
    for (const Chart* chart : chartsOf(document)) {
        if (chartName.empty() || chart->name == chartName) {
            saveChart(*chart, file);
            return;
        }
        names += (names.empty() ? "" : ", ") + chart->name;
    }
    throw InputError(names.empty() ? "this report has no charts"
                                   : "there is no chart '" + chartName + "'; choose from " + names);
}

} // namespace opscope
