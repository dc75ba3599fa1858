#pragma once

#include <QWidget>
#include <functional>
#include <optional>

namespace opscope {

/// Rows by threads. Each row is shaded against its own largest value, so imbalance shows in all.
class HeatMap : public QWidget {
public:
    struct Row {
        size_t id = 0;
        std::string title;
        std::vector<double> seconds; ///< Per thread.
        bool isWaiting = false;
        bool isThin = false;
    };

    void setRows(std::vector<Row> rows);
    const std::vector<Row>& rows() const { return m_rows; }
    void mark(std::optional<size_t> id);
    QRectF cellAt(size_t row, size_t thread) const;

    std::function<void(size_t id)> picked;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + 3; }
    int titleWidth() const { return std::min(width() / 3, 320); }
    const Row* rowAt(QPoint position) const;

    std::vector<Row> m_rows;
    size_t m_threads = 1;
    std::optional<size_t> m_marked;
};

} // namespace opscope
