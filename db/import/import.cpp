#include "db/import/import.h"

#include "db/import/source.h"

#include <algorithm>
#include <exception>
#include <future>
#include <utility>

namespace opscope {
namespace {

/// Rolls back an import that turned out to be a repeat.
class AlreadyStored : public std::exception {};

std::map<std::string, RunHeader> runsByFingerprint(const Store& store) {
    std::map<std::string, RunHeader> runs;
    for (const RunHeader& run : store.runs()) {
        runs.try_emplace(run.fingerprint, run);
    }
    return runs;
}

/// Writes results while the next ones are being read. The store is used by one thread at a time.
class BackgroundWriter {
public:
    explicit BackgroundWriter(Store& store) : m_store(store) {}

    void take(Run& run) {
        wait();
        if (run.id == 0) {
            auto results = std::exchange(run.results, {});
            m_store.add(std::span(&run, 1));
            run.results = std::move(results);
        }
        // Swapping lets a large run use the same two buffers throughout.
        m_results.clear();
        m_results.swap(run.results);
        const auto write = [this, id = run.id] { m_store.append(id, m_results); };
        if (m_results.size() < fewestForAThread) {
            write();
            run.results = {};
            run.results.shrink_to_fit();
        } else {
            m_writing = std::async(std::launch::async, write);
        }
    }

    void wait() {
        if (m_writing.valid()) {
            m_writing.get();
        }
    }

private:
    static constexpr size_t fewestForAThread = 1000;

    Store& m_store;
    std::vector<Result> m_results;
    std::future<void> m_writing; ///< Last, so that it is waited for first.
};

} // namespace

std::vector<Run> readResults(std::string_view bytes, const std::string& name) {
    return readSource(sourceOf(bytes, name), nullptr);
}

std::vector<Run> readResultFile(const std::filesystem::path& file) {
    return readSource(sourceOf(file), nullptr);
}

Imported importResultFile(Store& store, const std::filesystem::path& file) {
    // Other writers wait for the transaction, so it should not wait for a slow pipe.
    const Source source = readAhead(sourceOf(file));
    Imported imported;
    try {
        store.atomically([&] {
            // A pipe can be read only once, so its fingerprint is known only after it is written.
            const auto known = runsByFingerprint(store);
            BackgroundWriter writer(store);
            auto runs = readSource(source, [&](Run& run) { writer.take(run); });
            writer.wait();
            imported.isNew = !std::ranges::all_of(
                runs, [&](const Run& run) { return known.contains(run.fingerprint); });
            for (Run& run : runs) {
                if (!imported.isNew) {
                    imported.runs.push_back(known.at(run.fingerprint));
                    continue;
                }
                if (run.id == 0) {
                    store.add(std::span(&run, 1));
                } else {
                    store.append(run.id, std::exchange(run.results, {}));
                    store.update(run, {});
                }
                imported.runs.push_back(std::move(run));
            }
            if (!imported.isNew) {
                throw AlreadyStored();
            }
        });
    } catch (const AlreadyStored&) {
        return imported;
    }
    return imported;
}

void storeImported(Store& store, std::span<Run> runs) {
    store.atomically([&] {
        auto known = runsByFingerprint(store);
        for (Run& run : runs) {
            const auto stored = known.find(run.fingerprint);
            if (stored == known.end()) {
                store.add(std::span(&run, 1));
                known.try_emplace(run.fingerprint, run);
            } else {
                // Verdicts refer to results by their place in the stored run.
                std::string label = std::move(run.label);
                run = store.run(stored->second.id);
                run.label = std::move(label);
            }
        }
    });
}

} // namespace opscope
