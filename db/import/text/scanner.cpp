#include "db/import/text/scanner.h"

#include "db/import/input_limits.h"
#include "db/import/text/headings.h"
#include "db/import/text/json_text.h"
#include "db/import/text/sql_text.h"
#include "db/import/text/table_text.h"
#include "kernels/cases/error.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <fmt/core.h>

namespace opscope {
namespace {

class Scanner {
public:
    Scanner(Lines& lines, Readers& readers, RunBuilder& runs)
        : m_lines(lines), m_readers(readers), m_runs(runs), m_json(lines, readers, runs),
          m_sql(readers, runs), m_table(readers, runs) {}

    void scan() {
        while (m_lines.next()) {
            auto json = JsonText::Outcome::BrokenOnLaterLine;
            while (json == JsonText::Outcome::BrokenOnLaterLine) {
                json = m_json.readObjects();
            }
            if (json == JsonText::Outcome::NoJson) {
                readLine(m_lines.text());
            }
            checkProgress();
        }
        endSection();
    }

private:
    void readLine(std::string_view line) {
        while (line.starts_with("> ")) { // A quoted reply.
            line.remove_prefix(2);
        }
        if (trimmed(line).empty() || m_table.readRow(line) ||
            m_sql.readLine(line, m_lines.number())) {
            return;
        }
        if (trimmed(line).starts_with("```")) {
            m_runs.markBreak();
        } else if ((m_table.claims(line) || !offerToReaders(line)) && !m_table.readHeader(line)) {
            if (const auto heading = headingIn(line)) {
                endSection();
                const size_t hashes = trimmed(line).find_first_not_of('#');
                m_runs.startSection(*heading, hashes == 0 ? SIZE_MAX : hashes);
            } else {
                m_table.readLeftover(line, m_lines.number());
            }
        }
    }

    bool offerToReaders(std::string_view line) {
        try {
            return std::ranges::any_of(m_readers, [&](const auto& reader) {
                return reader->readLine(line, m_lines.number());
            });
        } catch (const BadRow& error) {
            m_runs.reportUnread(m_lines.number(), error.what());
            return true;
        }
    }

    void endSection() {
        m_sql.abandonStatement();
        m_table.abandonPartialRow();
        for (const auto& reader : m_readers) {
            reader->endSection();
        }
    }

    void checkProgress() {
        if (m_runs.progress() != m_progress) {
            m_progress = m_runs.progress();
            m_bytesAtProgress = m_lines.bytesRead();
        } else if (m_lines.bytesRead() - m_bytesAtProgress > limits::bytesWithoutResult) {
            throw InputError(fmt::format("it has no result in the {} MiB before line {}, which is "
                                         "the limit; cut the results out of it",
                                         limits::bytesWithoutResult / limits::mebibyte,
                                         m_lines.number()));
        }
    }

    Lines& m_lines;
    Readers& m_readers;
    RunBuilder& m_runs;
    JsonText m_json;
    SqlText m_sql;
    TableText m_table;
    size_t m_progress = 0;
    size_t m_bytesAtProgress = 0;
};

} // namespace

void scanText(Lines& lines, Readers& readers, RunBuilder& runs) {
    Scanner(lines, readers, runs).scan();
}

} // namespace opscope
