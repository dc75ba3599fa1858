#include "db/store/rows.h"

namespace opscope::rows {
namespace {

auto loopColumns(auto& l) {
    return std::tie(l.name, l.module, l.function, l.source, l.level, l.vectorizationRatio,
                    l.vectorLengthUse, l.speedupIfNoScalarInteger, l.speedupIfFpVectorized,
                    l.speedupIfFullyVectorized, l.stride0, l.stride1, l.strideN, l.strideUnknown,
                    l.strideIndirect, l.arrayAccessEfficiency, l.kind, l.parent, l.caseText,
                    l.follows, l.inlined, l.vectorBits, l.machineVectorBits);
}

auto threadColumns(auto& t) {
    return std::tie(t.threads, t.activeThreads, t.coverage, t.inclusiveCoverage, t.seconds,
                    t.inclusiveSeconds, t.maxThreadSeconds, t.maxThreadInclusiveSeconds,
                    t.maxThreadShareOfWall, t.balanceSpeedup, t.flop, t.reportedGflops,
                    t.reportedEfficiency, t.reportedPotentialSpeedup, t.integerMultiplyAdds,
                    t.bytes, t.modelSeconds, t.samples, t.threadSeconds);
}

auto codeColumns(auto& c) { return std::tie(c.place, c.text, c.samples, c.source); }

auto& codeOf(auto& loop, bool isInstruction) {
    return isInstruction ? loop.instructions : loop.sourceLines;
}

} // namespace

std::vector<Loop> readLoops(Connection& db, int64_t run) {
    std::vector<Loop> loops;
    size_t index = 0;
    size_t position = 0;
    int64_t owner = 0;
    Query loop = db.query("SELECT * FROM loops WHERE run_id = ? ORDER BY loop", run);
    while (loop.next()) {
        loop.read(owner, index, loopColumns(loops.emplace_back()));
    }
    Query row =
        db.query("SELECT * FROM loop_threads WHERE run_id = ? ORDER BY loop, position", run);
    while (row.next()) {
        row.read(owner, index, position);
        row.read(threadColumns(referredTo(loops, index).byThreads.emplace_back()));
    }
    Query line = db.query(
        "SELECT * FROM loop_code WHERE run_id = ? ORDER BY loop, is_instruction, position", run);
    for (bool isInstruction = false; line.next();) {
        line.read(owner, index, isInstruction, position);
        line.read(codeColumns(codeOf(referredTo(loops, index), isInstruction).emplace_back()));
    }
    return loops;
}

void replaceLoops(Connection& db, int64_t run, std::span<const Loop> loops) {
    db.execute("DELETE FROM loops WHERE run_id = ?", run);
    db.execute("DELETE FROM loop_threads WHERE run_id = ?", run);
    db.execute("DELETE FROM loop_code WHERE run_id = ?", run);
    for (size_t i = 0; i < loops.size(); ++i) {
        db.execute("INSERT INTO loops VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                   run, i, loopColumns(loops[i]));
        for (size_t j = 0; j < loops[i].byThreads.size(); ++j) {
            db.execute(
                "INSERT INTO loop_threads VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                run, i, j, threadColumns(loops[i].byThreads[j]));
        }
        for (const bool isInstruction : {false, true}) {
            for (size_t position = 0; const CodeLine& line : codeOf(loops[i], isInstruction)) {
                db.execute("INSERT INTO loop_code VALUES (?,?,?,?,?,?,?,?)", run, i, isInstruction,
                           position++, codeColumns(line));
            }
        }
    }
}

} // namespace opscope::rows
