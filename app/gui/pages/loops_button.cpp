#include "app/gui/pages/loops_button.h"

#include "app/gui/widgets/theme.h"
#include "db/analysis/loop_diff.h"

#include <QCoreApplication>
#include <QProcess>

namespace opscope {

LoopsButton::LoopsButton(Workspace& workspace)
    : m_workspace(workspace), m_profiler(new QProcess(this)) {
    setObjectName("loops");
    connect(this, &QPushButton::clicked, this, [this] {
        if (m_hasLoops) {
            m_workspace.pageWanted("Loops");
        } else {
            profile();
        }
    });
    connect(m_profiler, &QProcess::finished, this, [this] { finishProfiling(); });
    connect(m_profiler, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart) {
            finishProfiling();
        }
    });
}

void LoopsButton::refresh() {
    const Subject& subject = m_workspace.subject();
    const bool isRunning = m_profiler->state() != QProcess::NotRunning;
    if (m_awaited && !isRunning && &subject != m_profiled.get()) {
        // Not at once, as the page is in the middle of showing a selection.
        QMetaObject::invokeMethod(
            this,
            [this, key = *std::exchange(m_awaited, {})] {
                m_workspace.select({key});
                m_workspace.pageWanted("Loops");
            },
            Qt::QueuedConnection);
    }
    const auto row = subject.rowOf(m_workspace.selection().result);
    const auto& comparison = subject.comparison;
    m_hasLoops =
        row && (comparison ? hasProfiles(*comparison, *row)
                           : std::ranges::count(subject.run->loops, subject.keyOf(*row).caseText,
                                                &Loop::caseText) > 0);
    const bool canProfile = row && comparison && comparison->id != 0 && comparison->paired &&
                            comparison->cases[*row].verdict == Verdict::Slower &&
                            subject.keyOf(*row).backend == "cpu";
    setVisible(m_hasLoops || canProfile);
    setEnabled(!isRunning);
    setText(isRunning ? "Profiling…" : m_hasLoops ? "Show its loops" : "Profile its loops");
    setToolTip(canProfile && !m_hasLoops
                   ? tooltipOf("Runs the builds " + comparison->before.build.source + " and " +
                               comparison->after.build.source +
                               " on this machine, and stores their loops.")
                   : "");
}

void LoopsButton::profile() {
    m_profiled = m_workspace.scope()->subject;
    m_awaited = m_workspace.selection().result;
    m_profiler->setStandardOutputFile(QProcess::nullDevice());
    m_profiler->start(QCoreApplication::applicationDirPath() + "/../bin/opscope",
                      {"profile", "--db=" + QString::fromStdString(m_profiled->database.string()),
                       "--comparison=" + QString::number(m_profiled->comparison->id),
                       "--case=" + QString::fromStdString(m_awaited->caseText)});
    refresh();
}

void LoopsButton::finishProfiling() {
    const bool hasStarted = m_profiler->error() != QProcess::FailedToStart;
    if (!hasStarted || m_profiler->exitStatus() != QProcess::NormalExit ||
        m_profiler->exitCode() != 0) {
        const QString why =
            hasStarted ? QString(m_profiler->readAllStandardError()).trimmed().section('\n', -1)
                       : m_profiler->errorString();
        m_awaited.reset();
        m_workspace.noticed({Workspace::Notice::Kind::Error, {why.toStdString()}});
    } else if (m_workspace.scope()->subject == m_profiled) {
        m_workspace.choose(m_profiled->choice);
    } else {
        m_awaited.reset();
    }
    refresh();
}

} // namespace opscope
