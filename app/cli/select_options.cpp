#include "app/cli/select_options.h"

#include "app/cli/suite_file.h"
#include "app/cli/values.h"
#include "kernels/cases/error.h"
#include "kernels/cases/selection.h"
#include "kernels/plugin/backend_name.h"

#include <algorithm>
#include <fmt/core.h>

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

std::set<std::string> matchingTexts(const Comparison& comparison, std::span<const std::string> ops,
                                    const std::string& regex) {
    std::vector<Case> cases;
    for (const Run* run : {&comparison.before, &comparison.after}) {
        for (const auto& result : run->results) {
            try {
                cases.push_back(parseCase(result.key.caseText));
            } catch (const InputError&) {
                continue; // An imported benchmark's name need not have an op or parameters.
            }
        }
    }
    std::set<std::string> texts;
    for (const auto& opCase : filterCases(std::move(cases), ops, regex)) {
        texts.insert(opCase.text());
    }
    return texts;
}

std::vector<Case> shardOf(std::vector<Case> cases, const std::string& shard) {
    const size_t slash = shard.find('/');
    if (slash == std::string::npos) {
        throw InputError(fmt::format("--shard {}: give I/N, such as 2/8", shard));
    }
    const size_t count = parseCount("--shard", shard.substr(slash + 1), 1'000'000);
    std::vector<Case> kept;
    for (size_t i = parseCount("--shard", shard.substr(0, slash), static_cast<int>(count)) - 1;
         i < cases.size(); i += count) {
        kept.push_back(std::move(cases[i]));
    }
    return kept;
}

} // namespace

std::vector<Option> SelectOptions::optionsAfter(std::vector<Option> own) {
    constexpr auto list = Option::Values::CommaSeparated;
    own.insert(
        own.end(),
        {{"--suite", "NAME|FILE",
          "A suite of `list suites` (default: " + m_defaultSuite + "), or a file", &m_suites},
         {"--suite-build", "BUILD", "The build that wrote a suite of export-graph-ops",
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
         {"--label", "TEXT", "A name for what is stored", &m_label},
         {"--time-limit", "T", "Stop measuring after this long, such as 30s or 5m", &m_timeLimit},
         {"--timeout", "T", "Call a worker hung after this long (default: 60s or more)",
          &m_timeout},
         {"--resume", "", "Continue the last measurement of the same thing", &m_resume}});
    return own;
}

SelectOptions::Named SelectOptions::namedCases(const std::vector<std::string>& builds) const {
    Named named;
    for (const auto& name : m_suites) {
        auto suite = casesOfSuite(name, {m_suiteBuild, builds});
        for (auto& opCase : suite.cases) {
            if (suite.isRecorded) {
                named.recorded.insert(opCase.text());
            }
            named.cases.push_back(std::move(opCase));
        }
    }
    for (const auto& pattern : m_cases) {
        std::ranges::move(expandCase(pattern), std::back_inserter(named.cases));
    }
    return named;
}

std::vector<Case> SelectOptions::selectedCases(std::vector<Case> named) const {
    const bool isNamed = !m_suites.empty() || !m_cases.empty();
    auto cases = isNamed ? filterCases(std::move(named), m_ops, m_regex)
                         : searchShippedSuites(m_defaultSuite, m_ops, m_regex);
    if (cases.empty()) {
        throw InputError("no case is selected; widen -o and -p, or name one with --case");
    }
    return m_shard.empty() ? cases : shardOf(std::move(cases), m_shard);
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
    auto named = namedCases(builds);
    Plan plan{.cases = selectedCases(std::move(named.cases)),
              .threads = threads(),
              .cpus = m_cpus,
              .numa = m_numa,
              .isCold = parseChoice("--cache", m_cache, "cold", "hot"),
              .modelWeights = parseChoice("--weights", m_weights, "model", "plain"),
              .timeLimitSeconds = parseSeconds("--time-limit", m_timeLimit),
              .timeoutSeconds = parseSeconds("--timeout", m_timeout),
              .resume = m_resume};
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

Side SelectOptions::side(const std::string& build) const {
    Side side{.source = resolveBuild(build), .label = m_label};
    if (m_label.empty()) {
        side.label = build.substr(0, std::max<size_t>(1, build.find_last_not_of('/') + 1));
    }
    return side;
}

void SelectOptions::narrow(Comparison& comparison) const {
    std::set<std::string> named;
    for (const auto& opCase : namedCases({}).cases) {
        named.insert(opCase.text());
    }
    const auto wantedBackends = backends();
    const auto wantedThreads = threads();
    const bool isFiltered = !m_ops.empty() || !m_regex.empty();
    const auto matching =
        isFiltered ? matchingTexts(comparison, m_ops, m_regex) : std::set<std::string>();
    const auto isLeftOut = [&](const ResultKey& key) {
        return !(named.empty() || named.contains(key.caseText)) ||
               (isFiltered && !matching.contains(key.caseText)) ||
               !allows(wantedBackends, canonicalBackend(key.backend)) ||
               !allows(wantedThreads, key.threads.value_or(0));
    };
    std::erase_if(comparison.cases, [&](const CaseVerdict& verdict) {
        return isLeftOut(comparison.after.results[verdict.after].key);
    });
    std::erase_if(comparison.unmatched, [&](const Unmatched& one) { return isLeftOut(one.key); });
}

} // namespace opscope
