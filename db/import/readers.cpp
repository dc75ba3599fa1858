#include "db/import/reader.h"

namespace opscope {

// Each is defined in its file in formats/. Earlier ones see a line first.
#define OPSCOPE_READERS(READER)                                                                    \
    READER(makeOpsConsoleReader)                                                                   \
    READER(makeOpsTableReader)                                                                     \
    READER(makeLlamaBenchReader)                                                                   \
    READER(makeBatchedBenchReader)                                                                 \
    READER(makeVulkanLoggerReader)                                                                 \
    READER(makeGoogleBenchmarkReader)                                                              \
    READER(makeNvbenchReader)                                                                      \
    READER(makeMaqaoReader)                                                                        \
    READER(makeOwnFormatReader)                                                                    \
    READER(makeSideBySideReader)

#define OPSCOPE_DECLARE(factory) std::unique_ptr<Reader> factory(RunBuilder& runs);
OPSCOPE_READERS(OPSCOPE_DECLARE)

Readers::Readers(RunBuilder& runs) : m_runs(runs) {
#define OPSCOPE_CREATE(factory) m_readers.push_back(factory(runs));
    OPSCOPE_READERS(OPSCOPE_CREATE)
}

Reader* Readers::readerOf(const Columns& columns) const {
    for (const auto& reader : m_readers) {
        if (reader->recognises(columns)) {
            return reader.get();
        }
    }
    return nullptr;
}

void Readers::deliver(const Row& row, size_t line) {
    if (row.columns.serial() != m_lastSerial) {
        m_lastSerial = row.columns.serial();
        m_lastReader = readerOf(row.columns);
    }
    if (m_lastReader == nullptr) {
        m_runs.reportUnread(line, "its fields belong to no format that opscope reads");
        return;
    }
    try {
        m_lastReader->read(row);
    } catch (const BadRow& error) {
        m_runs.reportUnread(line, error.what());
    }
}

} // namespace opscope
