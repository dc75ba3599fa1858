#pragma once

// The parts that the documents of comparisons and runs share.

#include "app/report/documents.h"
#include "app/report/tables.h"

namespace opscope {

/// Adds the sections of a document, leaving out those with nothing to say.
class Sections {
public:
    Sections(Document& document, Length length) : m_document(document), m_length(length) {}

    enum class Weight {
        Result, ///< What the user asked for: shown nearly whole even when brief.
        Lead,   ///< Its first rows matter most.
        Detail, ///< Folded; when brief, shown only if it is short.
    };

    bool brief() const { return m_length == Length::Brief; }

    void add(Section section);
    void addRows(std::string_view title, const TableSource& source, std::span<const size_t> rows,
                 Weight weight);
    void addWarnings(std::span<const std::string> warnings);
    /// Leaves out those with nothing to draw, and numbers those whose name is taken.
    void addCharts(std::string title, std::vector<Chart> charts, bool folded = false);
    void addConditions(std::vector<const RunHeader*> runs);

private:
    Document& m_document;
    Length m_length;
};

/// The backend and thread count that all rows share, which a table need not repeat.
struct SharedKey {
    std::vector<std::string> columns;
    std::string text; ///< ` on cpu with 2 threads`
};

SharedKey sharedKeyOf(std::span<const Result> results);

} // namespace opscope
