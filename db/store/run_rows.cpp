#include "db/store/rows.h"
#include "kernels/cases/error.h"

#include <array>
#include <fmt/core.h>

namespace opscope::rows {
namespace {

auto columnsOf(auto& run) {
    return std::tie(run.label, run.origin, run.fingerprint, run.build.hash, run.build.source);
}

auto scopesOf(auto& run) {
    using Scope = std::pair<std::string, decltype(&run.machine)>;
    return std::array{Scope{"build", &run.build.facts}, Scope{"machine", &run.machine},
                      Scope{"conditions", &run.conditions}, Scope{"observed", &run.observed}};
}

void readDetails(Connection& db, RunHeader& run) {
    for (const auto& [scope, facts] : scopesOf(run)) {
        Query row = db.query("SELECT name, value FROM run_facts WHERE run_id = ? AND scope = ?",
                             run.id, scope);
        while (row.next()) {
            row.read((*facts)[row.get<std::string>()]);
        }
    }
    Query row = db.query("SELECT note FROM run_notes WHERE run_id = ? ORDER BY position", run.id);
    while (row.next()) {
        row.read(run.notes.emplace_back());
    }
}

void replaceDetails(Connection& db, const Run& run) {
    db.execute("DELETE FROM run_facts WHERE run_id = ?", run.id);
    for (const auto& [scope, facts] : scopesOf(run)) {
        for (const auto& [name, value] : *facts) {
            db.execute("INSERT INTO run_facts VALUES (?,?,?,?)", run.id, scope, name, value);
        }
    }
    db.execute("DELETE FROM run_notes WHERE run_id = ?", run.id);
    for (size_t i = 0; i < run.notes.size(); ++i) {
        db.execute("INSERT INTO run_notes VALUES (?,?,?)", run.id, i, run.notes[i]);
    }
    replaceLoops(db, run.id, run.loops);
}

[[noreturn]] void refuseUnknownRun(const Connection& db, int64_t id) {
    throw InputError(
        fmt::format("'{}' has no run {}; `opscope list` shows what it holds", db.name(), id));
}

} // namespace

void stamp(Connection& db, std::string& uuid, std::string& createdAt) {
    Query row =
        db.query("SELECT lower(hex(randomblob(16))), strftime('%Y-%m-%dT%H:%M:%SZ', 'now')");
    row.next();
    row.read(uuid, createdAt);
}

std::vector<RunHeader> readRunHeaders(Connection& db, std::optional<int64_t> id) {
    std::vector<RunHeader> runs;
    Query row = db.query("SELECT * FROM runs WHERE ?1 IS NULL OR id = ?1 ORDER BY id", id);
    while (row.next()) {
        RunHeader& run = runs.emplace_back();
        row.read(run.id, run.uuid, run.createdAt, columnsOf(run));
        readDetails(db, run);
    }
    return runs;
}

Run readRun(Connection& db, int64_t id, Store::Samples samples) {
    auto headers = readRunHeaders(db, id);
    if (headers.empty()) {
        refuseUnknownRun(db, id);
    }
    return {std::move(headers.front()), readResults(db, id, 0, countResults(db, id), samples),
            readLoops(db, id)};
}

void insertRun(Connection& db, Run& run) {
    if (run.uuid.empty() || db.query("SELECT 1 FROM runs WHERE uuid = ?", run.uuid).next()) {
        stamp(db, run.uuid, run.createdAt);
    }
    db.execute("INSERT INTO runs VALUES (NULL,?,?,?,?,?,?,?)", run.uuid, run.createdAt,
               columnsOf(run));
    run.id = db.lastId();
    replaceDetails(db, run);
    appendResults(db, run.id, run.results);
}

void updateRun(Connection& db, const Run& run, std::span<const size_t> changed) {
    if (!db.query("UPDATE runs SET (label, origin, fingerprint, build_hash, build_source) = "
                  "(?,?,?,?,?) WHERE id = ? RETURNING id",
                  columnsOf(run), run.id)
             .next()) {
        refuseUnknownRun(db, run.id);
    }
    replaceDetails(db, run);
    const size_t stored = std::min(countResults(db, run.id), run.results.size());
    for (const size_t index : changed) {
        if (index < stored) {
            updateResult(db, run.id, index, run.results[index]);
        }
    }
    appendResults(db, run.id, std::span(run.results).subspan(stored));
}

} // namespace opscope::rows
