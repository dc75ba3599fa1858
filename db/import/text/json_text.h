#pragma once

#include "db/import/reader.h"
#include "db/import/text/lines.h"

namespace opscope {

/// Finds JSON objects in text and hands them over as rows, so that an array, JSON Lines and a file
/// that was cut off all read alike. The objects in a list of records, such as `benchmarks`, are
/// handed over one by one; the object that held them follows, with that list empty.
class JsonText {
public:
    JsonText(Lines& lines, Readers& readers, RunBuilder& runs)
        : m_lines(lines), m_readers(readers), m_runs(runs) {}

    enum class Outcome {
        NoJson,
        Read,
        BrokenOnLaterLine, ///< The current line has yet to be read.
    };
    /// Reads the objects that start on the current line, moving on as far as they reach.
    Outcome readObjects();

private:
    Lines& m_lines;
    Readers& m_readers;
    RunBuilder& m_runs;
    ObjectRows m_rows;
};

} // namespace opscope
