#include "app/gui/subject_picker.h"

#include "app/gui/widgets/chooser.h"
#include "app/report/text.h"

#include <QBoxLayout>
#include <QDateTime>
#include <QPushButton>
#include <algorithm>
#include <ranges>

namespace opscope {
namespace {

QString dated(const QString& name, const std::string& createdAt) {
    const QDateTime time = QDateTime::fromString(shown(createdAt), Qt::ISODate).toLocalTime();
    return name + time.toString("  ·  d MMM yyyy, HH:mm");
}

} // namespace

SubjectPicker::SubjectPicker(Workspace& workspace)
    : m_workspace(workspace), m_swap(new QPushButton("Swap")) {
    m_first = new Chooser("The comparison or run to show",
                          [this](int item) { m_workspace.choose(m_choices[item]); });
    m_second = new Chooser("A run to compare it with, as the side after", [this](int item) {
        const int64_t before = m_choices[m_first->currentIndex()].id;
        const int64_t after = m_second->itemData(item).toLongLong();
        m_workspace.choose({item == 0 ? Choice::Kind::Run : Choice::Kind::TwoRuns, before, after});
    });
    m_first->makeElastic();
    m_second->makeElastic();
    m_swap->setToolTip("Exchange before and after");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(m_first, 1);
    layout->addWidget(m_second, 1);
    layout->addWidget(m_swap);

    connect(m_swap, &QPushButton::clicked, this, [this] {
        const Comparison& now = *m_workspace.subject().comparison;
        m_workspace.choose({Choice::Kind::TwoRuns, now.after.id, now.before.id, now.tolerance});
    });
}

void SubjectPicker::list(const Subject& subject) {
    m_first->clear();
    m_second->clear();
    m_choices.clear();
    std::map<int64_t, QString> names;
    for (const RunHeader& run : subject.runs) {
        names[run.id] = shown(runName(run));
    }
    for (const ComparisonHeader& each : std::views::reverse(subject.comparisons)) {
        const QString name = QString("Comparison %1: ").arg(each.id) + names[each.beforeRun] +
                             " → " + names[each.afterRun];
        m_first->addItem(dated(name, each.createdAt));
        m_choices.push_back({Choice::Kind::Comparison, each.id});
    }
    if (!m_choices.empty()) {
        m_first->insertSeparator(m_first->count());
        m_choices.emplace_back();
    }
    m_second->addItem("Compare with…");
    for (const RunHeader& each : std::views::reverse(subject.runs)) {
        const QString name =
            dated(QString("Run %1: ").arg(each.id) + names[each.id], each.createdAt);
        m_first->addItem(name);
        m_choices.push_back({Choice::Kind::Run, each.id});
        m_second->addItem("→ " + name, QVariant::fromValue<qlonglong>(each.id));
    }
}

void SubjectPicker::refresh() {
    if (m_workspace.loading()) {
        return;
    }
    const Subject& subject = m_workspace.subject();
    if (m_listed.lock().get() != &subject) {
        m_listed = m_workspace.scope()->subject;
        list(subject);
    }
    const Choice& choice = subject.choice;
    const bool twoRuns = choice.kind == Choice::Kind::TwoRuns;
    const auto first =
        std::ranges::find(m_choices, Choice{twoRuns ? Choice::Kind::Run : choice.kind, choice.id});
    m_first->setCurrentIndex(static_cast<int>(first - m_choices.begin()));
    m_second->setCurrentIndex(
        twoRuns ? m_second->findData(QVariant::fromValue<qlonglong>(choice.afterId)) : 0);
    m_second->setItemText(0, twoRuns ? "Show it alone" : "Compare with…");
    m_second->setVisible(choice.kind != Choice::Kind::Comparison && subject.runs.size() > 1);
    // Swapping would lose the pairing of runs that were measured together.
    m_swap->setVisible(subject.comparison && !subject.comparison->paired);
}

} // namespace opscope
