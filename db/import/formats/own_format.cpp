// The JSON and CSV that opscope writes for runs, profiles and comparisons.

#include "db/analysis/unpaired.h"
#include "db/import/formats/loop_fields.h"
#include "db/import/reader.h"
#include "db/import/text/cleaning.h"
#include "db/import/text/headings.h"
#include "kernels/cases/case.h"
#include "kernels/cases/error.h"

#include <re2/re2.h>

namespace opscope {
namespace {

constexpr std::string_view origin = "opscope";

/// Our CSV puts an apostrophe before text that a spreadsheet would take for a formula.
Field unguarded(const Row& row, Field field) {
    field.text.remove_prefix(row.object == nullptr && field.text.starts_with('\'') ? 1 : 0);
    return field;
}

std::string textOf(const Row& row, std::string_view name) {
    return unguarded(row, row[name]).string();
}

Facts factsIn(const JsonValue& object) {
    Facts facts;
    for (const JsonValue& member : object.children) {
        facts[member.name] = member.text;
    }
    return facts;
}

/// Another program may have written the file, in another spelling.
std::string canonical(const std::string& name) {
    try {
        return name.ends_with(')') && contains(name, "=") ? parseCase(name).text() : name;
    } catch (const InputError&) {
        return name; // Imported benchmarks have names of any form.
    }
}

ResultKey keyOf(const Row& row) {
    if (row["case"].text.empty()) {
        row["case"].refuse("a case");
    }
    return {canonical(textOf(row, "case")), textOf(row, "backend"), row["threads"].count()};
}

std::optional<double> timeIn(const Field& field) {
    return field.number() ? std::optional(field.positive()) : std::nullopt;
}

Result resultOf(const Row& row) {
    const auto status =
        row.columns.has("status") ? statusNamed(lowerCase(row["status"].text)) : Status::Ok;
    if (!status) {
        row["status"].refuse("ok, unsupported, wrong, crashed or timeout");
    }
    Result result{keyOf(row),
                  *status,
                  textOf(row, "reason"),
                  timeIn(row["time_us"]),
                  row["stddev_us"].number(),
                  row["sample_count"].count(),
                  row["flop"].number(),
                  row["bytes"].number(),
                  row["tokens"].number(),
                  row["nmse"].number(),
                  row["repetitions"].count(),
                  row["calls"].number(),
                  factsIn(row.nested("facts"))};
    const auto deriveWork = [&](std::optional<double>& work, std::string_view rate, double unit) {
        if (!work && result.timeUs && row[rate].number() > 0) {
            work = row[rate].positive() * unit * *result.timeUs * 1e-6;
        }
    };
    deriveWork(result.flop, "gflops", 1e9);
    deriveWork(result.tokens, "tokens_per_s", 1);
    for (const JsonValue& stored : row.nested("rounds").children) {
        Round round{stored.field("number").count().value_or(0)};
        for (const JsonValue& time : stored["times_us"].children) {
            round.timesUs.push_back(Field{"times_us", time.text}.positive());
        }
        result.rounds.push_back(std::move(round));
    }
    return result;
}

void readHeader(Run& run, const JsonValue& header) {
    run.label = header["label"].text;
    const JsonValue& build = header["build"];
    run.build = {build["hash"].text, build["source"].text, factsIn(build["facts"])};
    run.machine = factsIn(header["machine"]);
    run.conditions = factsIn(header["conditions"]);
    run.observed.merge(factsIn(header["observed"]));
    for (const JsonValue& note : header["notes"].children) {
        run.notes.push_back(note.text);
    }
}

template <class Record>
Record loopRecordOf(const Row& row) {
    Record record;
    for (size_t i = 0; i < row.columns.size(); ++i) {
        setLoopField(record, row.columns.name(i), unguarded(row, row.at(i)));
    }
    return record;
}

LoopAtThreads pointOf(const Row& row) {
    auto point = loopRecordOf<LoopAtThreads>(row);
    point.threads = row["threads"].count().value_or(0);
    for (const JsonValue& seconds : row.nested("thread_s").children) {
        point.threadSeconds.push_back(Field{"thread_s", seconds.text}.number().value_or(0));
    }
    return point;
}

std::vector<CodeLine> codeIn(const JsonValue& lines) {
    std::vector<CodeLine> code;
    code.reserve(lines.children.size());
    for (const JsonValue& line : lines.children) {
        code.push_back({line["place"].text, line["text"].text,
                        line.field("samples").count().value_or(0), line["source"].text});
    }
    return code;
}

class OwnFormatReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return columns.has("case", "time_us") || columns.has("case", "status") ||
               columns.has("case", "before_us", "after_us") ||
               columns.has("function", "threads", "max_thread_s") ||
               columns.has("label", "results") || columns.has("runs") ||
               columns.has("cases", "unmatched");
    }

private:
    void readRow(const Row& row) override {
        if (row.columns.has("before_us")) {
            readVerdict(row);
        } else if (row.columns.has("function")) {
            readLoopRow(row);
        } else if (row.columns.has("case")) {
            setLabel(m_runs.add(origin, groupOf(row), resultOf(row)), row, "label");
        } else if (row.object == nullptr) {
            throw BadRow("it is not a result");
        } else if (row.columns.has("results")) {
            Run& run = m_runs.runOf(origin, groupOf(row));
            readHeader(run, *row.object);
            m_runsById[row["id"].string()] = &run;
            ++m_jsonRuns;
        } else if (row.columns.has("runs")) {
            readLoops(row.nested("loops"));
        } else {
            for (const auto side : {sideBefore, sideAfter}) {
                Run& run = m_runs.runOf(origin, side);
                readHeader(run, row.nested(side));
                if (!row.nested("unmatched").children.empty()) {
                    noteUnmatched(run);
                }
            }
            m_runs.markBreak();
        }
    }

    /// In JSON, a run's results come before the rest of it.
    std::string groupOf(const Row& row) const {
        return row.object != nullptr ? std::to_string(m_jsonRuns)
                                     : row["run"].string().append("\n").append(row["label"].text);
    }

    static void setLabel(Run& run, const Row& row, std::string_view column) {
        if (run.label.empty()) {
            run.label = textOf(row, column);
        }
    }

    static void noteUnmatched(Run& run) {
        addNote(
            run,
            "The exported comparison has no times for its unmatched cases, so they are left out.");
    }

    void readVerdict(const Row& row) {
        static const RE2 failure(R"((before|after): (\w+))");
        if (row["verdict"].text == "unmatched") {
            noteUnmatched(m_runs.runOf(origin, sideBefore));
            return;
        }
        Result after{.key = keyOf(row), .timeUs = timeIn(row["after_us"])};
        Result before{.key = after.key, .timeUs = timeIn(row["before_us"])};
        if (row.columns.has("before_backend")) {
            before.key.backend = textOf(row, "before_backend");
        }
        re2::StringPiece reason(row["verdict"].text == "failed" ? row["reason"].text : "");
        for (std::string side, status; RE2::FindAndConsume(&reason, failure, &side, &status);) {
            Result& failed = side == sideBefore ? before : after;
            failed.status = statusNamed(status).value_or(failed.status);
        }
        if (const auto verdict = verdictNamed(row["verdict"].text);
            verdict && row["low"].number()) {
            rememberInterval(
                before, after, *verdict, row["ratio"].positive(),
                {row["low"].positive(), row["high"].positive(), row["confidence"].positive()});
        }
        for (const auto side : {sideBefore, sideAfter}) {
            Run& run = m_runs.add(origin, side, side == sideBefore ? before : after);
            run.observed[sideFact] = side;
            setLabel(run, row, std::string(side) + "_label");
        }
    }

    /// A CSV has a row for each loop and thread count.
    void readLoopRow(const Row& row) {
        auto loop = loopRecordOf<Loop>(row);
        const LoopAtThreads point = pointOf(row);
        Run& run = m_runs.runOf(origin, groupOf(row));
        setLabel(run, row, "label");
        const auto identity = [](const Loop& l) {
            return std::tie(l.name, l.module, l.function, l.source, l.caseText, l.follows);
        };
        if (run.loops.empty() || identity(run.loops.back()) != identity(loop)) {
            run.loops.push_back(std::move(loop));
        }
        if (point != LoopAtThreads{}) {
            run.loops.back().byThreads.push_back(point);
        }
    }

    void readLoops(const JsonValue& loops) {
        ObjectRows rows;
        for (const JsonValue& stored : loops.children) {
            auto loop = loopRecordOf<Loop>(rows.rowOf(stored));
            loop.sourceLines = codeIn(stored["source_lines"]);
            loop.instructions = codeIn(stored["instructions"]);
            for (const JsonValue& point : stored["by_threads"].children) {
                loop.byThreads.push_back(pointOf(rows.rowOf(point)));
            }
            const auto owner = m_runsById.find(stored["run"].text);
            (owner == m_runsById.end() ? m_runs.runOf(origin, "loops") : *owner->second)
                .loops.push_back(std::move(loop));
        }
    }

    size_t m_jsonRuns = 0;
    std::map<std::string, Run*> m_runsById;
};

} // namespace

std::unique_ptr<Reader> makeOwnFormatReader(RunBuilder& runs) {
    return std::make_unique<OwnFormatReader>(runs);
}

} // namespace opscope
