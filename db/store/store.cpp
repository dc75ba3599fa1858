#include "db/store/store.h"

#include "db/store/rows.h"

namespace opscope {
namespace {

template <class Reader, class... Arguments>
auto readWith(Reader reader, Connection& db, const Arguments&... arguments) {
    decltype(reader(db, arguments...)) value{};
    db.transact(Store::Access::Read, [&] { value = reader(db, arguments...); });
    return value;
}

} // namespace

Store::Store(const std::filesystem::path& file, Access access)
    : m_connection(std::make_unique<Connection>(file, access)) {}
Store::~Store() = default;
Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;

std::vector<RunHeader> Store::runs() const {
    return readWith(rows::readRunHeaders, *m_connection, std::nullopt);
}

std::vector<ComparisonHeader> Store::comparisons() const {
    return readWith(rows::readComparisonHeaders, *m_connection, std::nullopt);
}

Run Store::run(int64_t id, Samples samples) const {
    return readWith(rows::readRun, *m_connection, id, samples);
}

Comparison Store::comparison(int64_t id, Samples samples) const {
    return readWith(rows::readComparison, *m_connection, id, samples);
}

size_t Store::resultCount(int64_t run) const {
    return readWith(rows::countResults, *m_connection, run);
}

std::vector<Result> Store::results(int64_t run, size_t first, size_t count, Samples samples) const {
    return readWith(rows::readResults, *m_connection, run, first, count, samples);
}

void Store::add(std::span<Run> runs) {
    atomically([&] {
        for (Run& run : runs) {
            rows::insertRun(*m_connection, run);
        }
    });
}

void Store::add(Comparison& comparison) {
    atomically([&] {
        for (Run* run : {&comparison.before, &comparison.after}) {
            if (run->id == 0) {
                rows::insertRun(*m_connection, *run);
            }
        }
        rows::insertComparison(*m_connection, comparison);
    });
}

void Store::update(const Run& run, std::span<const size_t> changed) {
    atomically([&] { rows::updateRun(*m_connection, run, changed); });
}

void Store::update(const Comparison& comparison, std::span<const size_t> changed) {
    atomically([&] {
        update(comparison.before, changed);
        update(comparison.after, changed);
        rows::updateComparison(*m_connection, comparison);
    });
}

void Store::append(int64_t run, std::span<const Result> results) {
    atomically([&] { rows::appendResults(*m_connection, run, results); });
}

void Store::atomically(const std::function<void()>& work) {
    m_connection->transact(Access::Write, work);
}

} // namespace opscope
