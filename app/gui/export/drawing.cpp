#include "app/gui/export/drawing.h"

#include "app/gui/widgets/chart_painter.h"
#include "kernels/cases/error.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QSaveFile>
#include <QSvgGenerator>

namespace opscope {

void saveBytes(const QByteArray& bytes, const QString& file) {
    QSaveFile output(file);
    if (!output.open(QIODevice::WriteOnly) || output.write(bytes) != bytes.size() ||
        !output.commit()) {
        throw InputError(("cannot write " + file + ": " + output.errorString()).toStdString());
    }
}

void saveChart(const Chart& chart, const QString& file) {
    constexpr QRect area(0, 0, 800, 450);
    const auto paintOn = [&](QPaintDevice& device) {
        QPainter painter(&device);
        ChartPainter(chart, Theme::light()).paint(painter, area);
    };
    QBuffer buffer;
    if (file.endsWith(".svg", Qt::CaseInsensitive)) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setResolution(96);
        svg.setSize(area.size());
        svg.setViewBox(area);
        svg.setTitle(shown(chart.name));
        svg.setDescription("Drawn by opscope");
        paintOn(svg);
    } else if (file.endsWith(".png", Qt::CaseInsensitive)) {
        QImage image(area.size() * 2, QImage::Format_RGB32);
        image.setDevicePixelRatio(2);
        paintOn(image);
        image.save(&buffer, "png");
    } else {
        throw InputError("cannot tell the format of " + file.toStdString() +
                         ": a chart is saved as .svg or .png");
    }
    saveBytes(buffer.data(), file);
}

} // namespace opscope
