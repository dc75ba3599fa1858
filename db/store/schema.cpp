#include "db/store/schema.h"

namespace opscope::schema {

// Rows are read and written by position: the order of columns is part of the format. The comments
// are kept in the file, where `.schema` shows them.
const char* definition() {
    return R"sql(
CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid         TEXT NOT NULL UNIQUE, -- names the run in any database
    created_at   TEXT NOT NULL,        -- ISO 8601, UTC
    label        TEXT NOT NULL,
    origin       TEXT NOT NULL,        -- 'measured', or the imported format
    fingerprint  TEXT NOT NULL,        -- of the request, or of the imported content
    build_hash   TEXT NOT NULL,        -- of the mapped libraries
    build_source TEXT NOT NULL
);

CREATE TABLE run_facts (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    scope  TEXT NOT NULL, -- 'build', 'machine', 'conditions' or 'observed'
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (run_id, scope, name)
) WITHOUT ROWID;

CREATE TABLE run_notes (
    run_id   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    note     TEXT NOT NULL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE results (
    run_id       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    result       INTEGER NOT NULL, -- its place in the run, from 0
    case_text    TEXT NOT NULL,
    backend      TEXT NOT NULL,
    threads      INTEGER,
    status       TEXT NOT NULL,    -- 'ok', 'unsupported', 'wrong', 'crashed' or 'timeout'
    reason       TEXT NOT NULL,
    time_us      REAL,             -- of one evaluation, as are flop, bytes and tokens
    stddev_us    REAL,
    sample_count INTEGER,
    flop         REAL,
    bytes        REAL,
    tokens       REAL,
    nmse         REAL,
    repetitions  INTEGER,          -- evaluations per sample
    calls        REAL,             -- evaluations per pass of a model
    PRIMARY KEY (run_id, result)
) WITHOUT ROWID;

CREATE TABLE result_facts (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    result INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (run_id, result, name)
) WITHOUT ROWID;

CREATE TABLE rounds (
    run_id   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    result   INTEGER NOT NULL,
    position INTEGER NOT NULL,
    round    INTEGER NOT NULL, -- one process; equal on both sides of a paired comparison
    times_us TEXT NOT NULL,    -- a JSON array of the samples, in the order taken
    PRIMARY KEY (run_id, result, position)
) WITHOUT ROWID;

CREATE TABLE comparisons (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid       TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    before_run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    after_run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    paired     INTEGER NOT NULL, -- 1 if measured together, round by round
    complete   INTEGER NOT NULL, -- 0 while measuring, and after an interruption
    tolerance  REAL NOT NULL     -- a fraction
);

CREATE TABLE verdicts (
    comparison_id INTEGER NOT NULL REFERENCES comparisons ON DELETE CASCADE,
    position      INTEGER NOT NULL,
    before_result INTEGER NOT NULL,
    after_result  INTEGER NOT NULL,
    verdict       TEXT NOT NULL, -- 'slower', 'faster', 'same', 'undecided', 'unrated' or 'failed'
    ratio         REAL,          -- time after / time before
    rounds        INTEGER NOT NULL,
    reason        TEXT NOT NULL,
    low           REAL,
    high          REAL,
    confidence    REAL,          -- of low to high, a fraction
    PRIMARY KEY (comparison_id, position)
) WITHOUT ROWID;

CREATE TABLE unmatched (
    comparison_id INTEGER NOT NULL REFERENCES comparisons ON DELETE CASCADE,
    position      INTEGER NOT NULL,
    case_text     TEXT NOT NULL,
    backend       TEXT NOT NULL,
    threads       INTEGER,
    reason        TEXT NOT NULL,
    PRIMARY KEY (comparison_id, position)
) WITHOUT ROWID;

CREATE VIEW run_overview AS
SELECT id AS run_id, label, origin, created_at, build_source,
       (SELECT value FROM run_facts
        WHERE run_id = runs.id AND scope = 'build' AND name = 'commit') AS build_commit,
       (SELECT count(*) FROM results WHERE run_id = runs.id) AS results,
       (SELECT count(*) FROM loops WHERE run_id = runs.id) AS loops
FROM runs;

CREATE VIEW timings AS
SELECT run_id, label, substr(case_text, 1, instr(case_text || '(', '(') - 1) AS op,
       case_text, backend, threads, status, time_us,
       flop / time_us / 1e3 AS gflops,
       bytes / time_us / 1e3 AS gb_per_s,
       tokens / time_us * 1e6 AS tokens_per_s,
       nmse
FROM results JOIN runs ON runs.id = run_id;

CREATE VIEW samples AS
SELECT run_id, case_text, backend, threads, round, sample.key AS sample, sample.value AS time_us
FROM rounds JOIN results USING (run_id, result), json_each(times_us) AS sample;

CREATE VIEW changes AS
SELECT comparison_id, a.case_text, a.backend, a.threads, verdict,
       b.time_us AS before_us, a.time_us AS after_us, ratio, low, high, confidence, v.reason
FROM verdicts AS v
JOIN comparisons AS c ON c.id = comparison_id
JOIN results AS b ON b.run_id = c.before_run AND b.result = before_result
JOIN results AS a ON a.run_id = c.after_run AND a.result = after_result;
)sql";
}

} // namespace opscope::schema
