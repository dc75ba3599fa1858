#pragma once

#include <functional>
#include <memory>
#include <string>

namespace opscope {

/// Does work in the background and delivers its result on the GUI thread. A result is dropped if
/// the job has since been started again, cancelled or destroyed.
class Job {
public:
    /// Runs on the GUI thread, so it may use whatever owns the job.
    using Delivery = std::function<void()>;
    /// Runs on another thread, so it may use only what it holds by value.
    using Work = std::function<Delivery()>;

    /// For work that has no way to fail but to run out of memory, which is then logged.
    Job();
    /// `failed` gets the message of an exception that the work throws.
    explicit Job(std::function<void(const std::string&)> failed) : m_failed(std::move(failed)) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    void start(Work work);
    void cancel() { m_current.reset(); }
    bool running() const { return m_current != nullptr; }

    /// Whether any job's work is under way or waits for delivery.
    static bool anyPending();

private:
    std::function<void(const std::string&)> m_failed;
    std::shared_ptr<Job*> m_current; ///< Work holds it weakly.
};

} // namespace opscope
