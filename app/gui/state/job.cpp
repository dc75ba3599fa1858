#include "app/gui/state/job.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace opscope {
namespace {

int pendingJobs = 0; // Used on the GUI thread only.

} // namespace

Job::Job() : Job([](const std::string& message) { qWarning("%s", message.c_str()); }) {}

void Job::start(Work work) {
    m_current = std::make_shared<Job*>(this);
    ++pendingJobs;
    // Superseded work runs to its end, and must not keep newer work waiting.
    QThreadPool::globalInstance()->setMaxThreadCount(pendingJobs + 1);
    QThreadPool::globalInstance()->start([work = std::move(work), token = std::weak_ptr(m_current),
                                          failed = m_failed, application = qApp] {
        Delivery delivery;
        try {
            delivery = work();
        } catch (const std::exception& error) {
            delivery = [failed, message = std::string(error.what())] { failed(message); };
        }
        const auto deliver = [token, delivery = std::move(delivery)] {
            --pendingJobs;
            if (const auto job = token.lock()) {
                (*job)->cancel();
                delivery();
            }
        };
        QMetaObject::invokeMethod(application, deliver, Qt::QueuedConnection);
    });
}

bool Job::anyPending() { return pendingJobs > 0; }

} // namespace opscope
