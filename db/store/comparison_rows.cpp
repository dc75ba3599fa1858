#include "db/store/rows.h"
#include "kernels/cases/error.h"

#include <fmt/core.h>

namespace opscope::rows {
namespace {

auto headerColumns(auto& c) { return std::tie(c.paired, c.complete, c.tolerance); }
auto verdictColumns(auto& v) {
    return std::tie(v.before, v.after, v.verdict, v.ratio, v.rounds, v.reason);
}
auto unmatchedColumns(auto& u) {
    return std::tie(u.key.caseText, u.key.backend, u.key.threads, u.reason);
}

void readVerdicts(Connection& db, Comparison& comparison) {
    Query row = db.query("SELECT before_result, after_result, verdict, ratio, rounds, reason, low, "
                         "high, confidence FROM verdicts WHERE comparison_id = ? ORDER BY position",
                         comparison.id);
    while (row.next()) {
        CaseVerdict& verdict = comparison.cases.emplace_back();
        std::optional<double> low;
        std::optional<double> high;
        std::optional<double> confidence;
        row.read(verdictColumns(verdict), low, high, confidence);
        if (low && high && confidence) {
            verdict.interval = Interval{*low, *high, *confidence};
        }
        referredTo(comparison.before.results, verdict.before);
        referredTo(comparison.after.results, verdict.after);
    }
    Query rest = db.query("SELECT case_text, backend, threads, reason FROM unmatched "
                          "WHERE comparison_id = ? ORDER BY position",
                          comparison.id);
    while (rest.next()) {
        rest.read(unmatchedColumns(comparison.unmatched.emplace_back()));
    }
}

void replaceVerdicts(Connection& db, const Comparison& comparison) {
    db.execute("DELETE FROM verdicts WHERE comparison_id = ?", comparison.id);
    for (size_t i = 0; i < comparison.cases.size(); ++i) {
        const CaseVerdict& verdict = comparison.cases[i];
        std::tuple<std::optional<double>, std::optional<double>, std::optional<double>> interval;
        if (verdict.interval) {
            interval = {verdict.interval->low, verdict.interval->high,
                        verdict.interval->confidence};
        }
        db.execute("INSERT INTO verdicts VALUES (?,?,?,?,?,?,?,?,?,?,?)", comparison.id, i,
                   verdictColumns(verdict), interval);
    }
    db.execute("DELETE FROM unmatched WHERE comparison_id = ?", comparison.id);
    for (size_t i = 0; i < comparison.unmatched.size(); ++i) {
        db.execute("INSERT INTO unmatched VALUES (?,?,?,?,?,?)", comparison.id, i,
                   unmatchedColumns(comparison.unmatched[i]));
    }
}

} // namespace

std::vector<ComparisonHeader> readComparisonHeaders(Connection& db, std::optional<int64_t> id) {
    std::vector<ComparisonHeader> headers;
    Query row = db.query("SELECT * FROM comparisons WHERE ?1 IS NULL OR id = ?1 ORDER BY id", id);
    while (row.next()) {
        ComparisonHeader& c = headers.emplace_back();
        row.read(c.id, c.uuid, c.createdAt, c.beforeRun, c.afterRun, headerColumns(c));
    }
    return headers;
}

Comparison readComparison(Connection& db, int64_t id, Store::Samples samples) {
    const auto headers = readComparisonHeaders(db, id);
    if (headers.empty()) {
        throw InputError(fmt::format(
            "'{}' has no comparison {}; `opscope list` shows what it holds", db.name(), id));
    }
    const ComparisonHeader& header = headers.front();
    Comparison comparison{header, readRun(db, header.beforeRun, samples),
                          readRun(db, header.afterRun, samples)};
    readVerdicts(db, comparison);
    return comparison;
}

void insertComparison(Connection& db, Comparison& comparison) {
    if (comparison.uuid.empty() ||
        db.query("SELECT 1 FROM comparisons WHERE uuid = ?", comparison.uuid).next()) {
        stamp(db, comparison.uuid, comparison.createdAt);
    }
    comparison.beforeRun = comparison.before.id;
    comparison.afterRun = comparison.after.id;
    db.execute("INSERT INTO comparisons VALUES (NULL,?,?,?,?,?,?,?)", comparison.uuid,
               comparison.createdAt, comparison.beforeRun, comparison.afterRun,
               headerColumns(comparison));
    comparison.id = db.lastId();
    replaceVerdicts(db, comparison);
}

void updateComparison(Connection& db, const Comparison& comparison) {
    db.execute("UPDATE comparisons SET (paired, complete, tolerance) = (?,?,?) WHERE id = ?",
               headerColumns(comparison), comparison.id);
    replaceVerdicts(db, comparison);
}

} // namespace opscope::rows
