#include "db/store/schema.h"

namespace opscope::schema {

const char* profileDefinition() {
    return R"sql(
CREATE TABLE loops (
    run_id                       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    loop                         INTEGER NOT NULL, -- its place in the run, from 0
    name                         TEXT NOT NULL,
    module                       TEXT NOT NULL,
    function                     TEXT NOT NULL,
    source                       TEXT NOT NULL,
    level                        TEXT NOT NULL,
    vectorization_ratio          REAL,
    vector_length_use            REAL,
    speedup_if_no_scalar_integer REAL,
    speedup_if_fp_vectorized     REAL,
    speedup_if_fully_vectorized  REAL,
    stride_0                     REAL,
    stride_1                     REAL,
    stride_n                     REAL,
    stride_unknown               REAL,
    stride_indirect              REAL,
    array_access_efficiency      REAL,
    kind                         TEXT NOT NULL, -- loop, function, waiting or other
    parent                       TEXT NOT NULL, -- the name of the loop around it
    case_text                    TEXT NOT NULL,
    follows                      TEXT NOT NULL,
    inlined                      TEXT NOT NULL,
    vector_bits                  INTEGER,
    machine_vector_bits          INTEGER,
    PRIMARY KEY (run_id, loop)
) WITHOUT ROWID;

CREATE TABLE loop_threads (
    run_id                     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    loop                       INTEGER NOT NULL,
    position                   INTEGER NOT NULL,
    threads                    INTEGER NOT NULL,
    active_threads             INTEGER,
    coverage                   REAL, -- percent, as are all shares
    inclusive_coverage         REAL,
    seconds                    REAL,
    inclusive_seconds          REAL,
    max_thread_s               REAL,
    max_thread_inclusive_s     REAL,
    max_thread_share_of_wall   REAL,
    balance_speedup            REAL,
    flop                       REAL,
    reported_gflops            REAL,
    reported_efficiency        REAL,
    reported_potential_speedup REAL,
    integer_multiply_adds      REAL,
    bytes                      REAL,
    model_s                    REAL,
    samples                    INTEGER,
    thread_s                   TEXT NOT NULL, -- a JSON array, with an entry per thread
    PRIMARY KEY (run_id, loop, position)
) WITHOUT ROWID;

CREATE TABLE loop_code (
    run_id         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    loop           INTEGER NOT NULL,
    is_instruction INTEGER NOT NULL, -- or else a line of source
    position       INTEGER NOT NULL,
    place          TEXT NOT NULL,
    text           TEXT NOT NULL,
    samples        INTEGER NOT NULL,
    source         TEXT NOT NULL,
    PRIMARY KEY (run_id, loop, is_instruction, position)
) WITHOUT ROWID;

CREATE VIEW loop_timings AS
SELECT run_id, name, kind, case_text, function, source, level, vectorization_ratio,
       threads, active_threads, coverage, max_thread_s, samples, flop
FROM loop_threads JOIN loops USING (run_id, loop);
)sql";
}

} // namespace opscope::schema
