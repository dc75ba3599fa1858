#pragma once

#include "db/import/row.h"
#include "db/import/run_builder.h"

#include <memory>

namespace opscope {

/// Reads one format, from rows with named columns or from lines of text. Every reader sees every
/// file, since a paste may hold several formats. To add one, list its factory in readers.cpp.
class Reader {
public:
    explicit Reader(RunBuilder& runs) : m_runs(runs) {}
    virtual ~Reader() = default;

    virtual bool recognises(const Columns& /*columns*/) const { return false; }
    /// The titles in a header that has only spaces between its words, if it may be this format's.
    virtual std::vector<std::string_view>
    titlesIn(std::span<const std::string_view> /*words*/) const {
        return {};
    }

    /// Throws BadRow, before it has added anything.
    void read(const Row& row) {
        if (row.columns.serial() != m_serial) {
            m_serial = row.columns.serial();
            prepare(row.columns);
        }
        readRow(row);
    }

    /// Gets the lines that are in no table, and says whether it used one. Throws BadRow.
    virtual bool readLine(std::string_view /*line*/, size_t /*number*/) { return false; }
    /// Called at each heading, and at the end.
    virtual void endSection() {}

protected:
    /// Called before the first row with these columns.
    virtual void prepare(const Columns& /*columns*/) {}
    virtual void readRow(const Row& /*row*/) {}

    RunBuilder& m_runs;

private:
    size_t m_serial = 0;
};

/// One reader of every format.
class Readers {
public:
    explicit Readers(RunBuilder& runs);

    Reader* readerOf(const Columns& columns) const;
    /// Hands a row to its reader, or reports why it cannot be read.
    void deliver(const Row& row, size_t line);

    auto begin() const { return m_readers.begin(); }
    auto end() const { return m_readers.end(); }

private:
    RunBuilder& m_runs;
    std::vector<std::unique_ptr<Reader>> m_readers;
    size_t m_lastSerial = 0;
    Reader* m_lastReader = nullptr;
};

} // namespace opscope
