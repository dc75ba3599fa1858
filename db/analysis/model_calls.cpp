#include "db/analysis/model_calls.h"

#include "db/analysis/case_text.h"
#include "db/analysis/facts.h"

#include <algorithm>
#include <fmt/core.h>
#include <sstream>

namespace opscope {
namespace {

std::string passFact(Phase phase) { return "model " + std::string(nameOf(phase)); }
std::string hostFact(Phase phase) { return std::string(nameOf(phase)) + " host time"; }
std::string callsFact(Phase phase) { return std::string(nameOf(phase)) + " calls"; }

ModelCalls markedCalls(const Run& run) {
    ModelCalls model{.name = factIn(run.conditions, "model")};
    model.uses.resize(run.results.size());
    for (const Phase phase : kPhases) {
        std::string word;
        auto& pass = model.passes[phase];
        std::istringstream(factIn(run.conditions, passFact(phase))) >> pass.tokens >> word >>
            pass.cases;
        std::istringstream(factIn(run.observed, hostFact(phase))) >> pass.hostUs;
        for (size_t i = 0; pass.tokens > 0 && i < run.results.size(); ++i) {
            std::istringstream words(factIn(run.results[i].facts, callsFact(phase)));
            for (Use use{phase}; words >> use.calls >> use.role && use.calls > 0;) {
                model.uses[i].push_back(use);
            }
        }
    }
    return model;
}

/// A graph has as many tokens as its widest product with a matrix has columns.
double columnsOf(const Result& result) {
    const auto& text = result.key.caseText;
    double columns = 1;
    if (text.starts_with("MUL_MAT")) {
        forEachParameter(text, [&](std::string_view key, std::string_view value) {
            columns = key == "n"                        ? numberInValue(value).value_or(1)
                      : key == "bs" && value != "[1,1]" ? 1
                                                        : columns;
        });
    }
    return columns;
}

std::optional<ModelCalls> loggedCalls(const Run& run) {
    std::map<std::string, double> tokensByGraph;
    for (const Result& result : run.results) {
        if (result.calls > 0) {
            double& tokens = tokensByGraph[factIn(result.facts, "graph")];
            tokens = std::max(tokens, columnsOf(result));
        }
    }
    if (tokensByGraph.empty()) {
        return std::nullopt;
    }
    const auto phaseOf = [](double tokens) { return tokens > 1 ? PromptPhase : GenerationPhase; };
    std::array<double, kPhases.size()> graphs{};
    for (const auto& [graph, tokens] : tokensByGraph) {
        ++graphs[phaseOf(tokens)];
    }
    ModelCalls model{.name = run.label};
    for (const auto& [graph, tokens] : tokensByGraph) {
        model.passes[phaseOf(tokens)].tokens += tokens / graphs[phaseOf(tokens)];
    }
    for (const Result& result : run.results) {
        auto& uses = model.uses.emplace_back();
        if (result.calls > 0) {
            const Phase phase = phaseOf(tokensByGraph[factIn(result.facts, "graph")]);
            uses.push_back({phase, "-", *result.calls / graphs[phase]});
        }
    }
    return model;
}

} // namespace

CallMarker::CallMarker(const Workload& workload) : m_workload(workload) {
    for (const Call& call : workload.calls) {
        m_callsByCase[call.opCase.text()].push_back(&call);
    }
}

void CallMarker::mark(RunHeader& run) const {
    run.conditions["model"] = m_workload.name;
    for (const Phase phase : kPhases) {
        const auto cases = std::ranges::count_if(m_callsByCase, [&](const auto& entry) {
            return std::ranges::count(entry.second, phase, &Call::phase) > 0;
        });
        if (const double tokens = m_workload.tokens[phase]; cases > 0) {
            run.conditions[passFact(phase)] =
                fmt::format("{:g} token{}, {} cases", tokens, tokens == 1 ? "" : "s", cases);
        }
        if (m_workload.hostUs[phase] > 0) {
            run.observed[hostFact(phase)] = fmt::format("{:.1f} µs", m_workload.hostUs[phase]);
        }
    }
}

void CallMarker::mark(Result& result) const {
    const auto found = m_callsByCase.find(result.key.caseText);
    if (found == m_callsByCase.end()) {
        return;
    }
    Facts facts;
    result.calls = 0;
    for (const Call* call : found->second) {
        auto& text = facts[callsFact(call->phase)];
        text += fmt::format("{}{:g} {}", text.empty() ? "" : " ", call->count, call->role);
        *result.calls += call->count;
    }
    facts.merge(result.facts);
    result.facts = std::move(facts);
}

std::optional<ModelCalls> modelCallsOf(const Run& run) {
    const bool isMarked = std::ranges::any_of(
        kPhases, [&](Phase phase) { return run.conditions.contains(passFact(phase)); });
    return isMarked ? markedCalls(run) : loggedCalls(run);
}

} // namespace opscope
