#pragma once

#include "app/cli/command.h"
#include "collector/timing/plan.h"

#include <functional>
#include <set>

namespace opscope {

struct BenchedModel;

/// The options that say what to measure and how, shared by every command that measures.
class SelectOptions {
public:
    explicit SelectOptions(std::string defaultSuite = "quick")
        : m_defaultSuite(std::move(defaultSuite)) {}

    /// Those of the command itself come first.
    std::vector<Option> optionsAfter(std::vector<Option> own);
    /// Only those that narrow what is stored.
    std::vector<Option> filtersAfter(std::vector<Option> own);

    /// Throws for a mistake in the options, as far as it shows without a build.
    void validate() const;
    /// Everything but the sides, whose `builds` are asked what exported op numbers mean.
    Plan plan(const std::vector<std::string>& builds) const;
    /// The whole plan.
    Plan planFor(std::vector<Side> sides) const;
    /// A side that is labelled with --label, or else with the build's name.
    Side side(const std::string& build, const std::string& commit = {}) const;
    /// Its file is empty without --model.
    BenchedModel model() const;

    /// Drops the cases of a comparison that was read, and not measured, which the options leave
    /// out.
    void narrow(Comparison& comparison) const;
    /// Whether the options select a stored result. `texts` are all the cases that it will be asked
    /// of.
    std::function<bool(const ResultKey&)> keyFilter(const std::set<std::string>& texts) const;

private:
    struct Named {
        std::vector<Case> cases;
        std::set<std::string> recorded; ///< Those that a program wrote.
        std::vector<std::shared_ptr<const Workload>> workloads;
    };
    Named namedCases(const std::vector<Side>& sides) const;
    void takeShard(Plan& plan) const;
    std::vector<Case> selectedCases(std::vector<Case> named) const;
    std::vector<std::string> backends() const;
    std::vector<int> threads() const;

    std::string m_defaultSuite;
    std::vector<std::string> m_suites;
    std::string m_suiteBuild;
    std::string m_model;
    std::string m_modelArguments;
    std::vector<std::string> m_cases;
    std::vector<std::string> m_ops;
    std::string m_regex;
    std::vector<std::string> m_backends;
    std::vector<std::string> m_threads;
    std::string m_cache;
    std::string m_weights;
    std::string m_cpus;
    std::string m_numa = "default";
    std::string m_shard;
    std::string m_shardSet;
    std::string m_label;
    std::string m_timeLimit;
    std::string m_timeout;
    bool m_resume = false;
};

} // namespace opscope
