#include "collector/model/recording.h"

#include "db/analysis/statistics.h"
#include "kernels/cases/args.h"
#include "kernels/cases/error.h"
#include "kernels/cases/ops/exported_rules.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace opscope {
namespace {

struct RecordedOp {
    int64_t context = -1;
    std::string role;
    Case opCase;
};

struct Mean {
    double sum = 0;
    double count = 0;
};

struct RecordedGraph {
    std::vector<RecordedOp> ops;
    double tokens = 0;  ///< The columns of its first product with a weight.
    double outputs = 0; ///< Those of the logits.

    /// Several tokens are generated at once for several users: each follows some past, and each
    /// has an output.
    Phase phaseAfter(int64_t past) const {
        constexpr double mostUsers = 64;
        const bool isBatch = outputs == tokens && tokens <= mostUsers && past > 0;
        return tokens == 1 || isBatch ? GenerationPhase : PromptPhase;
    }
};

/// The runs of one graph in one phase.
struct Runs {
    const RecordedGraph* graph = nullptr;
    Phase phase = PromptPhase;
    double count = 0;
    std::map<int64_t, Mean> pasts; ///< By context.
};

std::string_view takeField(std::string_view& line) {
    const auto field = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
    return field;
}

void addOp(RecordedGraph& graph, std::string_view line) {
    RecordedOp op{readInteger(takeField(line)).value_or(-1)};
    const auto name = takeField(line);
    const auto weight = takeField(line);
    op.opCase = parseCase(line);
    op.role = roleOf(op.opCase.op, name, weight);
    // Older builds leave attention's nodes unnamed, and a role should be the same in all.
    if (op.opCase.op == "MUL_MAT" && (op.role == "cache_k" || op.role == "cache_v")) {
        op.role = op.role == "cache_k" ? "kq" : "kqv";
    } else if (op.opCase.op == "SOFT_MAX" && op.context >= 0 && op.role == "-") {
        op.role = "kq_soft_max";
    }
    if (findRawRule(op.opCase.op) != nullptr) {
        takeKey(op.opCase, "under");
    }
    if (op.opCase.op == "MUL_MAT" && !weight.empty()) {
        const auto ne = readList(*op.opCase.find("ne")).value();
        const auto columns = static_cast<double>(ne.at(1) * ne.at(2) * ne.at(3));
        graph.tokens = graph.tokens == 0 ? columns : graph.tokens;
        graph.outputs = op.role == "output" ? columns : graph.outputs;
    }
    graph.ops.push_back(std::move(op));
}

/// Calls that differ only in their past are one case, with the mean past.
Workload workloadOf(const std::vector<Runs>& allRuns, std::array<size_t, kPhases.size()> graphs) {
    Workload workload;
    std::map<std::tuple<Phase, std::string, std::string>, size_t> places;
    std::map<std::pair<Phase, std::string>, Mean> pasts;
    for (const auto& [graph, phase, count, graphPasts] : allRuns) {
        const double perPass = count / static_cast<double>(graphs[phase]);
        workload.tokens[phase] += std::max(graph->tokens, 1.0) * perPass;
        for (const RecordedOp& op : graph->ops) {
            const auto text = op.opCase.text();
            const size_t place =
                places.try_emplace({phase, op.role, text}, workload.calls.size()).first->second;
            if (place == workload.calls.size()) {
                workload.calls.push_back({phase, op.role, 0, op.opCase});
            }
            workload.calls[place].count += perPass;
            if (const auto past = graphPasts.find(op.context); past != graphPasts.end()) {
                Mean& mean = pasts[{phase, text}];
                mean = {mean.sum + past->second.sum, mean.count + past->second.count};
            }
        }
    }
    for (Call& call : workload.calls) {
        if (const auto past = pasts.find({call.phase, call.opCase.text()}); past != pasts.end()) {
            const auto [sum, count] = past->second;
            offerKey(call.opCase, "past", std::to_string(std::lround(sum / count)));
            call.opCase = parseCase(call.opCase.text());
        }
    }
    std::ranges::stable_sort(workload.calls, {}, &Call::phase);
    return workload;
}

class RecordingReader {
public:
    void read(std::string_view line) {
        const auto kind = takeField(line);
        if (kind == "problem") {
            throw MeasureError("cannot record the program: " + std::string(line));
        }
        if (kind == "library") {
            m_recording.library = line;
        } else if (kind == "gap") {
            m_gapUs = readReal(line).value_or(0) / 1e3;
        } else if (kind == "graph") {
            // Each process describes the graphs that are new to it.
            const auto [place, isNew] = m_graphs.try_emplace(line);
            m_described = isNew ? &place->second : nullptr;
        } else if (kind == "node" && m_described != nullptr) {
            addOp(*m_described, line);
        } else if (kind == "run") {
            const RecordedGraph& graph = m_graphs[takeField(line)];
            addRun(graph, line);
        }
    }

    Recording finish() {
        m_recording.workload = workloadOf(m_runs, m_recording.graphs);
        for (const Phase phase : kPhases) {
            m_recording.gapUs[phase] = m_gapsUs[phase].empty() ? 0 : median(m_gapsUs[phase]);
        }
        return std::move(m_recording);
    }

    bool dropsWarmUp = false;

private:
    void addRun(const RecordedGraph& graph, std::string_view line) {
        std::vector<int64_t> pasts;
        while (!line.empty()) {
            pasts.push_back(readInteger(takeField(line)).value_or(-1));
        }
        // llama.cpp warms up on two tokens, and sends them to every expert.
        const bool isWarmUp = std::exchange(dropsWarmUp, false) && graph.tokens == 2;
        if (isWarmUp || graph.ops.empty()) {
            return;
        }
        const Phase phase = graph.phaseAfter(pasts.empty() ? 0 : pasts.front());
        const size_t place = m_places.try_emplace({&graph, phase}, m_runs.size()).first->second;
        Runs& runs =
            place == m_runs.size() ? m_runs.emplace_back(Runs{&graph, phase}) : m_runs[place];
        ++runs.count;
        if (std::exchange(m_lastPhase, phase) == phase) {
            m_gapsUs[phase].push_back(m_gapUs);
        }
        ++m_recording.graphs[phase];
        for (int64_t context = 0; context < std::ssize(pasts); ++context) {
            if (pasts[context] >= 0) {
                Mean& mean = runs.pasts[context];
                mean = {mean.sum + static_cast<double>(pasts[context]), mean.count + 1};
            }
        }
    }

    Recording m_recording;
    std::map<std::string_view, RecordedGraph> m_graphs;
    RecordedGraph* m_described = nullptr;
    std::vector<Runs> m_runs;
    double m_gapUs = 0;
    std::optional<Phase> m_lastPhase;
    std::array<std::vector<double>, kPhases.size()> m_gapsUs;
    std::map<std::pair<const RecordedGraph*, Phase>, size_t> m_places;
};

bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// Without the parts between dots that only number a layer or say what kind of tensor it is.
std::string roleOfWeight(std::string_view name) {
    std::string role;
    while (!name.empty()) {
        const auto part = name.substr(0, name.find('.'));
        name.remove_prefix(std::min(part.size() + 1, name.size()));
        if (part != "blk" && part != "weight" && part != "bias" &&
            !std::ranges::all_of(part, isDigit)) {
            role.append(role.empty() ? "" : ".").append(part);
        }
    }
    return role;
}

std::string roleOfNode(std::string_view name) {
    name = name.substr(0, name.find_first_of(" -"));
    const auto stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (stem == "node_" || stem == "leaf_") {
        return {};
    }
    return std::string(stem.ends_with("_l") ? stem.substr(0, stem.size() - 2) : name);
}

} // namespace

Recording readRecording(std::string_view lines) {
    RecordingReader reader;
    reader.dropsWarmUp = lines.find("\nrun\t") != lines.rfind("\nrun\t");
    // What follows the last line end was cut off.
    for (lines = lines.substr(0, lines.rfind('\n') + 1); !lines.empty();) {
        reader.read(takeLine(lines));
    }
    return reader.finish();
}

std::string roleOf(std::string_view op, std::string_view nodeName, std::string_view weightName) {
    // The output layer may share its weight with the embedding.
    if (nodeName == "result_output") {
        return "output";
    }
    const bool isNamedByWeight = !weightName.empty() && op != "ROPE";
    auto name = isNamedByWeight ? weightName : nodeName;
    // The scheduler's copy of a tensor is named BACKEND#original#N.
    name.remove_prefix(name.find('#') + 1);
    name = name.substr(0, name.find('#'));
    auto role = isNamedByWeight ? roleOfWeight(name) : roleOfNode(name);
    std::ranges::replace_if(
        role, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
    role.erase(role.find_last_not_of('_') + 1).erase(0, role.find_first_not_of('_'));
    return role.empty() ? "-" : role;
}

} // namespace opscope
