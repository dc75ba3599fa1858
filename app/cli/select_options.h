#pragma once

#include "app/cli/command.h"
#include "collector/timing/plan.h"

namespace opscope {

/// The options that say what to measure and how, shared by every command that measures.
class SelectOptions {
public:
    /// Those of the command itself come first.
    std::vector<Option> optionsAfter(std::vector<Option> own);

    /// Everything but the sides.
    Plan plan() const;
    /// A side that is labelled with --label, or else with the build's name.
    Side side(const std::string& build) const;

    /// Drops the cases of a comparison that was read, and not measured, which the options leave
    /// out.
    void narrow(Comparison& comparison) const;

private:
    std::vector<Case> namedCases() const;
    std::vector<Case> selectedCases() const;
    std::vector<std::string> backends() const;
    std::vector<int> threads() const;

    std::vector<std::string> m_suites;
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
    std::string m_label;
    std::string m_timeLimit;
    std::string m_timeout;
    bool m_resume = false;
};

} // namespace opscope
