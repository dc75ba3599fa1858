#include "db/store/rows.h"

namespace opscope::rows {
namespace {

auto columnsOf(auto& r) {
    return std::tie(r.key.caseText, r.key.backend, r.key.threads, r.status, r.reason, r.timeUs,
                    r.stddevUs, r.sampleCount, r.flop, r.bytes, r.tokens, r.nmse, r.repetitions,
                    r.calls);
}

void write(Connection& db, int64_t run, size_t index, const Result& result, size_t firstRound) {
    db.execute("REPLACE INTO results VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", run, index,
               columnsOf(result));
    for (const auto& [name, value] : result.facts) {
        db.execute("INSERT INTO result_facts VALUES (?,?,?,?)", run, index, name, value);
    }
    for (size_t i = firstRound; i < result.rounds.size(); ++i) {
        db.execute("REPLACE INTO rounds VALUES (?,?,?,?,?)", run, index, i, result.rounds[i].number,
                   result.rounds[i].timesUs);
    }
}

} // namespace

size_t countResults(Connection& db, int64_t run) {
    return db.scalar<size_t>("SELECT ifnull(max(result) + 1, 0) FROM results WHERE run_id = ?",
                             run);
}

std::vector<Result> readResults(Connection& db, int64_t run, size_t first, size_t count,
                                Store::Samples samples) {
    // Growing by doubling would hold a large run twice; the bound is for a damaged count.
    constexpr size_t mostReserved = size_t{1} << 20;
    const size_t total = countResults(db, run);
    first = std::min(first, total);
    const size_t end = first + std::min(count, total - first);
    std::vector<Result> results;
    results.reserve(std::min(end - first, mostReserved));

    Query row = db.query(
        "SELECT * FROM results WHERE run_id = ? AND result >= ? AND result < ? ORDER BY result",
        run, first, end);
    while (row.next()) {
        row.get<int64_t>();
        if (row.get<size_t>() != first + results.size()) {
            throw DamagedValue("a result is missing");
        }
        row.read(columnsOf(results.emplace_back()));
    }

    Query fact = db.query("SELECT result, name, value FROM result_facts "
                          "WHERE run_id = ? AND result >= ? AND result < ?",
                          run, first, end);
    while (fact.next()) {
        Facts& facts = referredTo(results, fact.get<size_t>() - first).facts;
        fact.read(facts[fact.get<std::string>()]);
    }

    if (samples == Store::Samples::Load) {
        Query sample = db.query("SELECT result, round, times_us FROM rounds WHERE run_id = ? "
                                "AND result >= ? AND result < ? ORDER BY result, position",
                                run, first, end);
        while (sample.next()) {
            Round& round = referredTo(results, sample.get<size_t>() - first).rounds.emplace_back();
            sample.read(round.number, round.timesUs);
        }
    }
    return results;
}

void appendResults(Connection& db, int64_t run, std::span<const Result> results) {
    size_t index = countResults(db, run);
    for (const Result& result : results) {
        write(db, run, index++, result, 0);
    }
}

void updateResult(Connection& db, int64_t run, size_t index, const Result& result) {
    db.execute("DELETE FROM result_facts WHERE run_id = ? AND result = ?", run, index);
    // The last stored round may have gained samples; the earlier ones are final.
    write(db, run, index, result,
          db.scalar<size_t>(
              "SELECT ifnull(max(position), 0) FROM rounds WHERE run_id = ? AND result = ?", run,
              index));
}

} // namespace opscope::rows
