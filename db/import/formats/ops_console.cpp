// What test-backend-ops prints by default, in every mode.

#include "db/import/formats/ggml_names.h"
#include "db/import/reader.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <cmath>
#include <re2/re2.h>

namespace opscope {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view origin = "test-backend-ops";
constexpr std::string_view timeUnit = "us/run";
constexpr size_t mostPieces = 12;

/// Where the first `OP(key=` or `OP():` at or after `from` starts.
size_t findCase(std::string_view text, size_t from = 0) {
    for (size_t open = text.find('(', from); open != npos; open = text.find('(', open + 1)) {
        size_t start = open;
        while (start > from && isNameCharacter(text[start - 1])) {
            --start;
        }
        const auto key = text.substr(open + 1);
        const std::string_view rest(std::ranges::find_if_not(key, isNameCharacter), key.end());
        const bool hasKey = rest.starts_with('=') && !rest.starts_with("==");
        if (isUpper(text[start]) && (hasKey || key.starts_with("):"))) {
            return start;
        }
    }
    return npos;
}

/// The figure in `... - 2.95 us/run`, or nothing.
std::optional<Field> figureBefore(std::string_view unit, std::string_view text) {
    const size_t end = text.find(unit);
    size_t dash = end == npos ? npos : text.rfind('-', end);
    if (dash != npos && dash > 1 && isDigit(text[dash - 2]) &&
        contains("eE", text.substr(dash - 1, 1))) {
        dash = text.rfind('-', dash - 1); // That one was an exponent's.
    }
    if (dash == npos) {
        return std::nullopt;
    }
    return Field{unit, trimmed(text.substr(dash + 1, end - dash - 1))};
}

void setPrintedWork(Result& result, std::string_view outcome) {
    constexpr std::string_view prefixes = "kMGT";
    if (const auto size = figureBefore("kB/run", outcome)) {
        const double kibibytes = readReal(size->text).value_or(0);
        result.bytes = kibibytes > 0 ? std::optional(1024 * kibibytes) : std::nullopt;
    } else if (const auto work = figureBefore("FLOP/run", outcome); work && !work->text.empty()) {
        const size_t prefix = prefixes.find(work->text.back());
        const auto count = readReal(trimmed(work->text.substr(0, work->text.size() - 1)));
        if (prefix != npos && count > 0) {
            result.flop = *count * std::pow(1000, prefix + 1);
        }
    }
}

/// `message` stands before the case in newer builds, and after it in older ones.
void setFailure(Result& result, std::string_view message) {
    static const RE2 errorFigure(R"((?:NMSE|ERR) = (\d\S*) >)");
    result.status = Status::Wrong;
    result.reason = trimmed(message);
    if (std::string figure; RE2::PartialMatch(message, errorFigure, &figure)) {
        result.nmse = readReal(figure);
    }
}

bool namesCrash(std::string_view outcome) {
    static const RE2 lastWords(
        R"(GGML_ASSERT\(.*failed|: (?:fatal|CUDA|ROCm) error|Segmentation fault|Aborted)");
    return !outcome.ends_with("OK") && RE2::PartialMatch(outcome, lastWords);
}

/// Nothing where the row has not come to its outcome yet. Throws BadRow.
std::optional<Result> readResult(std::string_view prefix, std::string_view row) {
    const size_t close = row.find("):");
    if (close == npos) {
        return std::nullopt;
    }
    // A spreadsheet leaves quotes and delimiters.
    const auto outcome = stripped(row.substr(close + 2), " \t\",;|`");
    Result result;
    if (const auto time = figureBefore(timeUnit, outcome)) {
        result.timeUs = time->positive();
    } else if (contains(outcome, "not supported") || outcome.ends_with("NOT SUPPORTED")) {
        result.status = Status::Unsupported;
    } else if (contains(outcome, "skipping large tensors")) {
        result = {.status = Status::Unsupported, .reason = "skipped for its size"};
    } else if (outcome.ends_with("FAIL")) {
        setFailure(result,
                   std::string(trimmed(prefix)).append(" ").append(outcome, 0, outcome.size() - 4));
    } else if (namesCrash(outcome)) {
        result = {.status = Status::Crashed, .reason = std::string(outcome)};
    } else if (!outcome.ends_with("OK") && !outcome.ends_with("SUPPORTED")) {
        return std::nullopt;
    }
    const Case opCase = readCase(row.substr(0, close + 1));
    result.key.caseText = opCase.text();
    if (result.timeUs) {
        setKnownWork(result, opCase);
        if (!result.bytes) {
            setPrintedWork(result, outcome);
        }
    }
    return result;
}

class OpsConsoleReader final : public Reader {
public:
    using Reader::Reader;

    bool readLine(std::string_view line, size_t number) override {
        size_t start = findCase(line);
        if (start == npos) {
            return readFrame(trimmed(line)) || continueRow(line);
        }
        if (m_isInFailureList && !contains(line, "):")) {
            return true;
        }
        // A web page may have run several rows together.
        for (auto prefix = line.substr(0, start); start != npos; prefix = {}) {
            abandonRow();
            const size_t next = findCase(line, line.find('(', start) + 1);
            const auto row = line.substr(start, next - start);
            if (!tryRow(prefix, row, number)) {
                m_partial = {std::string(prefix), std::string(row), number};
            }
            start = next;
        }
        return true;
    }

    void endSection() override {
        abandonRow();
        startBackend({});
    }

private:
    struct PartialRow {
        std::string prefix;
        std::string text;
        size_t line = 0;
        size_t pieces = 1;
    };

    /// False where the row is not whole.
    bool tryRow(std::string_view prefix, std::string_view row, size_t number) {
        try {
            auto result = readResult(prefix, row);
            if (result) {
                add(std::move(*result));
            }
            return result.has_value();
        } catch (const BadRow& error) {
            m_runs.reportUnread(number, error.what());
            return true;
        }
    }

    void add(Result result) {
        result.key.backend = m_backend;
        Run& run = m_runs.add(origin, {}, std::move(result));
        if (&run != m_run) {
            m_run = &run;
            m_backendRows = 0;
        }
        if (m_backendRows++ == 0) {
            addFact(run.machine, m_backend.empty() ? "device" : m_backend + " device", m_device);
        }
    }

    /// A terminal wraps rows, and a backend's messages land within them.
    bool continueRow(std::string_view line) {
        if (m_partial) {
            if (tryRow(m_partial->prefix, m_partial->text.append(line), m_partial->line)) {
                m_partial.reset();
                return true;
            }
            if (++m_partial->pieces == mostPieces) {
                abandonRow();
            }
        } else if (figureBefore(timeUnit, line)) {
            throw BadRow("it has a time but no case");
        }
        return false;
    }

    void abandonRow() {
        if (m_partial) {
            m_runs.reportUnread(m_partial->line, "the case has no outcome after it");
            m_partial.reset();
        }
    }

    /// The lines around a backend's rows.
    bool readFrame(std::string_view line) {
        static const RE2 opening(R"(Backend \d+/\d+:? \(?([^\s()]+)\)?$)");
        static const RE2 closing(R"(Backend (\S+): (?:OK|FAIL)$)");
        static const RE2 description(R"(Device description: (.*))");
        static const RE2 other(
            R"(Testing \d+ (devices|backends)$|\d+/\d+ (tests|backends) passed$)");
        m_isInFailureList = line.ends_with("Failing tests:");
        std::string name;
        if (RE2::PartialMatch(line, opening, &name)) {
            startBackend(canonicalBackend(name));
        } else if (RE2::PartialMatch(line, closing, &name)) {
            nameEarlierRows(canonicalBackend(name));
            startBackend({});
        } else if (!RE2::PartialMatch(line, description, &m_device) &&
                   !RE2::PartialMatch(line, other) && !m_isInFailureList) {
            return false;
        }
        abandonRow();
        m_runs.markBreak();
        return true;
    }

    void startBackend(std::string name) {
        m_backend = std::move(name);
        m_device.clear();
        m_backendRows = 0;
    }

    /// A paste often lacks its header, and names the backend only at its end.
    void nameEarlierRows(const std::string& name) {
        if (m_backend.empty() && m_backendRows > 0 && m_backendRows <= m_run->results.size()) {
            for (Result& result : std::span(m_run->results).last(m_backendRows)) {
                result.key.backend = name;
            }
        }
    }

    std::string m_backend;
    std::string m_device;
    Run* m_run = nullptr;
    size_t m_backendRows = 0; ///< The last results of m_run.
    bool m_isInFailureList = false;
    std::optional<PartialRow> m_partial;
};

} // namespace

std::unique_ptr<Reader> makeOpsConsoleReader(RunBuilder& runs) {
    return std::make_unique<OpsConsoleReader>(runs);
}

} // namespace opscope
