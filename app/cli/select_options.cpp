#include "app/cli/select_options.h"

#include "app/cli/messages.h"
#include "app/cli/suite_file.h"
#include "app/cli/values.h"
#include "collector/builds/hash.h"
#include "collector/model/llama_bench.h"
#include "collector/timing/revision.h"
#include "db/analysis/shards.h"
#include "kernels/cases/error.h"
#include "kernels/cases/selection.h"
#include "kernels/plugin/backend_name.h"

#include <algorithm>
#include <fmt/core.h>
#include <iterator>
#include <sstream>

namespace opscope {
namespace {

// ggml's own limit.
constexpr int mostThreads = 512;

template <class T>
void addOnce(std::vector<T>& values, T value) {
    if (std::ranges::find(values, value) == values.end()) {
        values.push_back(std::move(value));
    }
}

template <class T>
bool allows(const std::vector<T>& wanted, const T& value) {
    return wanted.empty() || std::ranges::find(wanted, value) != wanted.end();
}

std::set<std::string> matchingTexts(const std::set<std::string>& all,
                                    std::span<const std::string> ops, const std::string& regex) {
    std::vector<Case> cases;
    for (const auto& text : all) {
        try {
            cases.push_back(parseCase(text));
        } catch (const InputError&) {
            continue; // An imported benchmark's name need not have an op or parameters.
        }
    }
    std::set<std::string> texts;
    for (const auto& opCase : filterCases(std::move(cases), ops, regex)) {
        texts.insert(opCase.text());
    }
    return texts;
}

} // namespace

std::vector<Option> SelectOptions::optionsAfter(std::vector<Option> own) {
    constexpr auto list = Option::Values::CommaSeparated;
    own.insert(
        own.end(),
        {{"--suite", "NAME|FILE",
          "A suite of `list suites` (default: " + m_defaultSuite + "), or a file", &m_suites},
         {"--model", "FILE.gguf", "The ops that llama-bench runs for this model", &m_model},
         {"--model-args", "TEXT", "More options for llama-bench, such as '-p 128 -fa 1'",
          &m_modelArguments},
         {"--suite-build", "BUILD",
          "The build that wrote a suite of export-graph-ops, or that records --model",
          &m_suiteBuild},
         {"--case", "CASE", "Such as 'MUL_MAT(type_a=q4_K,type_b=f32,m=4096,n=1,k=4096)'",
          &m_cases},
         {"-o,--ops", "OP,OP", "Only these ops", &m_ops, list},
         {"-p,--params", "REGEX", "Only cases whose parameters match", &m_regex},
         {"-b,--backend", "B,B", "cpu (default), cuda, vulkan, cuda:1, ...", &m_backends, list},
         {"-t,--threads", "N,N", "Thread counts (default: one per fast core)", &m_threads, list},
         {"--cache", "cold|hot", "Weights come from memory (default) or stay cached", &m_cache},
         {"--weights", "model|plain", "Laid out as llama.cpp would (default), or not", &m_weights},
         {"--cpus", "LIST", "The CPUs to use, such as 0-3,8", &m_cpus},
         {"--numa", "MODE", "default, local or interleave", &m_numa},
         {"--shard", "I/N", "Only every Nth case, from the Ith", &m_shard},
         {"--shard-set", "NAME", "Lets merge join these shards though their machines differ",
          &m_shardSet},
         {"--label", "TEXT", "A name for what is stored", &m_label},
         {"--time-limit", "T", "Stop measuring after this long, such as 30s or 5m", &m_timeLimit},
         {"--timeout", "T", "Call a worker hung after this long (default: 60s or more)",
          &m_timeout},
         {"--resume", "", "Continue the last measurement of the same thing", &m_resume}});
    return own;
}

std::vector<Option> SelectOptions::filtersAfter(std::vector<Option> own) {
    const std::set<const void*> filters{&m_suites, &m_cases,    &m_ops,
                                        &m_regex,  &m_backends, &m_threads};
    for (Option& option : optionsAfter({})) {
        if (filters.contains(
                std::visit([](const void* target) { return target; }, option.target))) {
            // Nothing is left out by default.
            option.help = "Only these results";
            own.push_back(std::move(option));
        }
    }
    return own;
}

void SelectOptions::validate() const {
    if (!m_model.empty()) {
        requireGguf(m_model);
    } else if (std::ranges::none_of(m_suites, needsBuildToRead)) {
        planFor({});
    }
}

SelectOptions::Named SelectOptions::namedCases(const std::vector<Side>& sides) const {
    Named named;
    std::vector<std::string> builds(sides.size());
    std::ranges::transform(sides, builds.begin(),
                           [](const Side& each) { return each.source.name; });
    const auto add = [&](std::vector<Case> cases, bool isRecorded) {
        for (auto& opCase : cases) {
            if (isRecorded) {
                named.recorded.insert(opCase.text());
            }
            named.cases.push_back(std::move(opCase));
        }
    };
    if (!m_model.empty()) {
        named.workloads =
            m_suiteBuild.empty()
                ? recordModel(model(), sides, m_backends.empty() ? "cpu" : backends()[0])
                : recordModel(model(), {side(m_suiteBuild)}, "cpu");
    } else if (!m_modelArguments.empty()) {
        throw InputError("--model-args needs --model FILE.gguf");
    }
    for (const auto& workload : named.workloads) {
        add(workload->cases(), true);
    }
    size_t models = m_model.empty() ? 0 : 1;
    for (const auto& name : m_suites) {
        auto suite = casesOfSuite(name, {m_suiteBuild, builds});
        add(std::move(suite.cases), suite.isRecorded);
        if (suite.workload && ++models == 1) {
            named.workloads = {std::make_shared<Workload>(std::move(*suite.workload))};
        }
    }
    if (models > 1) {
        tellUser("several models are selected, so no speed is predicted; select one for that");
        named.workloads.clear();
    }
    for (const auto& pattern : m_cases) {
        add(expandCase(pattern), false);
    }
    return named;
}

std::vector<Case> SelectOptions::selectedCases(std::vector<Case> named) const {
    const bool isNamed = !m_suites.empty() || !m_cases.empty() || !m_model.empty();
    auto cases = isNamed ? filterCases(std::move(named), m_ops, m_regex)
                         : searchShippedSuites(m_defaultSuite, m_ops, m_regex);
    if (cases.empty()) {
        throw InputError("no case is selected; widen -o and -p, or name one with --case");
    }
    return cases;
}

void SelectOptions::takeShard(Plan& plan) const {
    const size_t slash = m_shard.find('/');
    if (slash == std::string::npos) {
        throw InputError(fmt::format("--shard {}: give I/N, such as 2/8", m_shard));
    }
    plan.shards = parseCount("--shard", m_shard.substr(slash + 1), 1'000'000);
    const int shard = parseCount("--shard", m_shard.substr(0, slash), plan.shards);
    std::string whole;
    std::vector<Case> kept;
    for (int place = 0; auto& opCase : plan.cases) {
        whole += opCase.text();
        if (place++ % plan.shards == shard - 1) {
            kept.push_back(std::move(opCase));
        }
    }
    plan.cases = std::move(kept);
    for (const auto* values : {&m_backends, &m_threads}) {
        whole += shellLine(*values);
    }
    plan.conditions = shardConditions(shard, plan.shards, hashOfText(whole), m_shardSet);
}

std::vector<std::string> SelectOptions::backends() const {
    std::vector<std::string> names;
    for (const auto& name : m_backends) {
        if (name.empty()) {
            throw InputError("--backend: give a name such as cpu, cuda or vulkan");
        }
        addOnce(names, canonicalBackend(name));
    }
    return names;
}

std::vector<int> SelectOptions::threads() const {
    std::vector<int> counts;
    for (const auto& count : m_threads) {
        addOnce(counts, parseCount("--threads", count, mostThreads));
    }
    std::ranges::sort(counts);
    return counts;
}

Plan SelectOptions::plan(const std::vector<std::string>& builds) const {
    std::vector<Side> sides;
    for (const auto& build : std::set(builds.begin(), builds.end())) {
        sides.insert(build == builds.front() ? sides.begin() : sides.end(), side(build));
    }
    auto planned = planFor(std::move(sides));
    planned.sides.clear();
    return planned;
}

Plan SelectOptions::planFor(std::vector<Side> sides) const {
    auto named = namedCases(sides);
    Plan plan{.sides = std::move(sides),
              .cases = selectedCases(std::move(named.cases)),
              .workloads = std::move(named.workloads),
              .threads = threads(),
              .cpus = m_cpus,
              .numa = m_numa,
              .isCold = parseChoice("--cache", m_cache, "cold", "hot"),
              .modelWeights = parseChoice("--weights", m_weights, "model", "plain"),
              .timeLimitSeconds = parseSeconds("--time-limit", m_timeLimit),
              .timeoutSeconds = parseSeconds("--timeout", m_timeout),
              .resume = m_resume};
    if (!m_shard.empty()) {
        takeShard(plan);
    }
    std::erase_if(plan.cases, [&](const Case& opCase) {
        auto reason =
            named.recorded.contains(opCase.text()) ? whyNotRunnable(opCase) : std::nullopt;
        if (reason) {
            plan.unknownCases.emplace_back(opCase, *reason);
        }
        return reason.has_value();
    });
    if (!m_backends.empty()) {
        plan.backends = backends();
    }
    return plan;
}

Side SelectOptions::side(const std::string& build, const std::string& commit) const {
    Side side{.source = resolveBuild(build), .label = m_label};
    if (m_label.empty()) {
        side.label = build.substr(0, std::max<size_t>(1, build.find_last_not_of('/') + 1));
    }
    if (!commit.empty()) {
        side.facts = factsOfRevision(".", commit);
        side.facts.emplace("commit", commit);
    }
    return side;
}

BenchedModel SelectOptions::model() const {
    std::istringstream words(m_modelArguments);
    return {m_model, {std::istream_iterator<std::string>(words), {}}};
}

std::function<bool(const ResultKey&)>
SelectOptions::keyFilter(const std::set<std::string>& texts) const {
    std::set<std::string> named;
    for (const auto& opCase : namedCases({}).cases) {
        named.insert(opCase.text());
    }
    const bool isFiltered = !m_ops.empty() || !m_regex.empty();
    const auto matching =
        isFiltered ? matchingTexts(texts, m_ops, m_regex) : std::set<std::string>();
    return [=, wantedBackends = backends(), wantedThreads = threads()](const ResultKey& key) {
        return (named.empty() || named.contains(key.caseText)) &&
               (!isFiltered || matching.contains(key.caseText)) &&
               allows(wantedBackends, canonicalBackend(key.backend)) &&
               allows(wantedThreads, key.threads.value_or(0));
    };
}

void SelectOptions::narrow(Comparison& comparison) const {
    std::set<std::string> texts;
    for (const Run* run : {&comparison.before, &comparison.after}) {
        for (size_t i = 0; (!m_ops.empty() || !m_regex.empty()) && i < run->results.size(); ++i) {
            texts.insert(run->results[i].key.caseText);
        }
    }
    const auto isWanted = keyFilter(texts);
    std::erase_if(comparison.cases, [&](const CaseVerdict& verdict) {
        return !isWanted(comparison.after.results[verdict.after].key);
    });
    std::erase_if(comparison.unmatched, [&](const Unmatched& one) { return !isWanted(one.key); });
}

} // namespace opscope
