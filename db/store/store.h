#pragma once

#include "db/store/records.h"

#include <filesystem>
#include <functional>
#include <memory>
#include <span>

namespace opscope {

class Connection;

/// One opscope database. Each call is one transaction. A missing, foreign, newer or damaged file
/// throws InputError and is left untouched. Use it from one thread.
class Store {
public:
    enum class Access {
        Read,
        Write, ///< Creates the file if there is none.
    };
    enum class Samples { Load, Skip };

    Store(const std::filesystem::path& file, Access access);
    ~Store();
    Store(Store&&) noexcept;
    Store& operator=(Store&&) noexcept;

    /// Oldest first.
    std::vector<RunHeader> runs() const;
    std::vector<ComparisonHeader> comparisons() const;

    /// Results come in the order in which they were stored. An unknown id throws InputError.
    Run run(int64_t id, Samples samples = Samples::Load) const;
    Comparison comparison(int64_t id, Samples samples = Samples::Load) const;

    /// For reading a large run piece by piece: up to `count` results from index `first`.
    size_t resultCount(int64_t run) const;
    std::vector<Result> results(int64_t run, size_t first, size_t count,
                                Samples samples = Samples::Load) const;

    /// Stores all of the runs or none, and sets each one's id, uuid and time.
    void add(std::span<Run> runs);
    /// Also stores each of its runs that has no id yet.
    void add(Comparison& comparison);

    /// Brings a stored run up to date while it is measured: its header, and the results at
    /// `changed`, which may be new ones at the end. Rounds are only ever added.
    void update(const Run& run, std::span<const size_t> changed);
    /// The same for both runs, and replaces the verdicts.
    void update(const Comparison& comparison, std::span<const size_t> changed);

    /// For writing a large run piece by piece: adds results at its end.
    void append(int64_t run, std::span<const Result> results);
    /// Makes one transaction of all calls within `work`: if it throws, none has any effect.
    void atomically(const std::function<void()>& work);

private:
    std::unique_ptr<Connection> m_connection;
};

} // namespace opscope
