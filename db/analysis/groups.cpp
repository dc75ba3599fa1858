#include "db/analysis/groups.h"

#include "db/analysis/differences.h"
#include "db/analysis/paired.h"
#include "db/analysis/statistics.h"
#include "kernels/cases/case.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace opscope {
namespace {

struct Member {
    double logRatio = 0;
    std::vector<double> byRound;
};

struct Node {
    std::vector<const Member*> members;
    std::map<std::string, Node> children;
};

std::vector<std::string> groupNamesOf(const std::string& caseText) {
    std::vector<std::string> names{"all"};
    try {
        const auto opCase = parseCase(caseText);
        names.push_back(opCase.op);
        for (const auto* key : {"type_a", "type", "type_src", "type_K"}) {
            if (const auto* type = opCase.find(key)) {
                names.push_back(opCase.op + " " + *type);
                break;
            }
        }
    } catch (const InputError&) {
        return names; // Imported benchmarks have names of any form.
    }
    return names;
}

/// Without template arguments, so that the instances of one kernel make one group.
std::set<std::string> kernelGroupsOf(const Result& result) {
    std::set<std::string> names;
    for (auto rest = kernelsOf(result); !rest.empty();) {
        const auto name = rest.substr(0, rest.find("; "));
        names.insert("kernel " + std::string(name.substr(0, name.find('<'))));
        rest.remove_prefix(std::min(rest.size(), name.size() + 2));
    }
    return names;
}

// Cases that shared a pair of processes share its bias, so the group has one observation per round:
// the mean over its cases. Only the rounds before the first case stopped have them all.
std::vector<double> observationsOf(const std::vector<const Member*>& members) {
    const auto fewest = std::ranges::min(members, {}, [](const Member* member) {
                            return member->byRound.size();
                        })->byRound.size();
    std::vector<double> means(fewest);
    for (const auto* member : members) {
        auto round = member->byRound.begin();
        for (double& roundMean : means) {
            roundMean += *round++ / static_cast<double>(members.size());
        }
    }
    return means;
}

void collect(const std::string& backend, const Node& parent,
             std::vector<std::pair<Group, const Node*>>& found, bool isRoot) {
    for (const auto& [name, node] : parent.children) {
        if (node.members.size() > 1 && (isRoot || parent.children.size() > 1)) {
            found.push_back({{.name = name, .backend = backend}, &node});
        }
        collect(backend, node, found, false);
    }
}

} // namespace

std::vector<Group> groupsOf(const Comparison& comparison) {
    std::vector<Member> members;
    members.reserve(comparison.cases.size());
    std::map<std::string, Node> backends;
    std::map<std::string, Node> kernels;
    for (const auto& verdict : comparison.cases) {
        if (!verdict.ratio || *verdict.ratio <= 0) {
            continue;
        }
        const auto& after = comparison.after.results[verdict.after];
        auto& member = members.emplace_back(Member{std::log(*verdict.ratio)});
        if (comparison.paired) {
            member.byRound = roundLogRatios(comparison.before.results[verdict.before], after);
        }
        Node* node = &backends[after.key.backend];
        for (const auto& name : groupNamesOf(after.key.caseText)) {
            node = &node->children[name];
            node->members.push_back(&member);
        }
        for (const auto& name : kernelGroupsOf(after)) {
            kernels[after.key.backend].children[name].members.push_back(&member);
        }
    }

    std::vector<std::pair<Group, const Node*>> found;
    for (const auto& [backend, root] : backends) {
        collect(backend, root, found, true);
        collect(backend, kernels[backend], found, false);
    }
    std::vector<Group> groups;
    for (auto& [group, node] : found) {
        double logRatio = 0;
        for (const auto* member : node->members) {
            logRatio += member->logRatio / static_cast<double>(node->members.size());
        }
        group.cases = node->members.size();
        group.ratio = std::exp(logRatio);
        const double alpha = Thresholds{.cases = found.size()}.changeAlpha();
        if (const auto radius = studentRadius(observationsOf(node->members), alpha);
            radius && *radius < 1) {
            group.interval = intervalAround(logRatio, *radius, alpha);
            group.changed = group.interval->low > 1 || group.interval->high < 1;
        }
        groups.push_back(std::move(group));
    }
    return groups;
}

} // namespace opscope
