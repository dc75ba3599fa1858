#include "app/report/json_writer.h"
#include "app/report/model.h"

namespace opscope {
namespace {

/// `before_NAME` and `after_NAME`, or `NAME` alone for a run.
void putSides(JsonWriter& json, const std::string& name, bool isCompared,
              std::optional<double> before, std::optional<double> after) {
    if (isCompared) {
        json.number("before_" + name, before);
    }
    json.number(isCompared ? "after_" + name : name, after);
}

void putChange(JsonWriter& json, std::optional<double> ratio,
               const std::optional<Interval>& interval) {
    json.number("ratio", ratio);
    putInterval(json, interval);
    json.number("speed_change_percent", ratio ? std::optional(100 / *ratio - 100) : std::nullopt);
}

void putComparedFields(JsonWriter& json, const Impact& impact, const Comparison& comparison) {
    const bool isWhole = impact.uncovered.unmeasured == 0;
    putChange(json, isWhole ? impact.ratio : std::nullopt,
              isWhole ? impact.interval : std::nullopt);
    if (impact.confirmation) {
        const CaseVerdict& verdict = comparison.cases[*impact.confirmation];
        json.beginObject("confirmed");
        json.text("verdict", nameOf(verdict.verdict));
        json.number("rounds", verdict.rounds);
        putChange(json, verdict.ratio, verdict.interval);
        putSides(json, "tokens_per_s", true, impact.confirmedTokensPerSecond[0],
                 impact.confirmedTokensPerSecond[1]);
        json.end();
    } else {
        json.number("confirmed", std::nullopt);
    }
    json.number("graph_cost", impact.graphCost);
    json.number("host_cost", impact.hostCost);
    json.objects("costs", impact.costs, [&](const CaseCost& cost) {
        const CaseVerdict& verdict = comparison.cases[cost.verdict];
        json.text("case", comparison.after.results[verdict.after].key.caseText);
        json.text("verdict", nameOf(verdict.verdict));
        json.text("roles", cost.roles);
        json.number("share", cost.share);
        json.number("cost", cost.cost);
    });
}

void putAll(JsonWriter& json, const std::vector<Impact>& impacts, const Comparison* comparison) {
    if (impacts.empty()) {
        return;
    }
    const bool isCompared = comparison != nullptr;
    json.objects("impact", impacts, [&](const Impact& impact) {
        json.text("model", impact.model);
        json.text("phase", nameOf(impact.phase));
        json.text("backend", impact.backend);
        json.number("threads", impact.threads);
        json.number("tokens", impact.tokens[1]);
        putSides(json, "tokens_per_s", isCompared, impact.tokensPerSecond(0),
                 impact.tokensPerSecond(1));
        json.number("uncovered_share", impact.uncovered.share);
        json.number("uncovered_cases", impact.uncovered.failed);
        json.number("unmeasured_cases", impact.uncovered.unmeasured);
        if (isCompared) {
            putComparedFields(json, impact, *comparison);
        }
        json.objects("parts", impact.parts, [&](const ModelPart& part) {
            json.text("op", part.op);
            json.text("role", part.role);
            putSides(json, "calls", isCompared, part.calls[0], part.calls[1]);
            putSides(json, "time_us", isCompared, part.timeUs[0], part.timeUs[1]);
        });
    });
}

} // namespace

void putImpacts(JsonWriter& json, const Comparison& comparison) {
    putAll(json, impactsOf(comparison), &comparison);
}

void putImpacts(JsonWriter& json, const Run& run) { putAll(json, impactsOf(run), nullptr); }

} // namespace opscope
