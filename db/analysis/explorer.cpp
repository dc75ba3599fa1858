#include "db/analysis/explorer.h"

#include "db/analysis/case_text.h"
#include "db/analysis/rates.h"
#include "kernels/cases/case.h"
#include "kernels/cases/error.h"

#include <algorithm>
#include <set>
#include <utility>

namespace opscope {
namespace {

constexpr size_t mostSlices = 200;
constexpr auto absent = "none";

std::optional<double> valueOf(const Result& result, Measure measure) {
    const auto value = measure == Measure::Time                 ? result.timeUs
                       : measure == Measure::Gflops             ? gflopsOf(result)
                       : measure == Measure::GigabytesPerSecond ? gigabytesPerSecondOf(result)
                                                                : tokensPerSecondOf(result);
    return result.status == Status::Ok && value > 0 && std::isfinite(*value) ? value : std::nullopt;
}

struct Dimension {
    std::string name;
    std::vector<std::string> values; ///< By result.
    std::vector<std::string> levels; ///< The distinct values, in order.
    bool numeric = false;
};

/// One op's timed results, and the dimensions in which they differ.
class Space {
public:
    Space(std::span<const Run> sides, std::string_view op) {
        for (const Run& side : sides) {
            for (const Result& result : side.results) {
                if (opOfCase(result.key.caseText) == op && valueOf(result, Measure::Time)) {
                    add(result, &side == sides.data() ? "before" : "after");
                }
            }
        }
        std::ranges::for_each(dimensions, [&](Dimension& each) { findLevels(each); });
        std::erase_if(dimensions, [](const Dimension& each) { return each.levels.size() < 2; });
    }

    const Dimension* find(const std::optional<std::string>& name) const {
        const auto found = std::ranges::find(dimensions, name.value_or(""), &Dimension::name);
        return found != dimensions.end() ? &*found : nullptr;
    }

    std::vector<const Result*> results;
    std::vector<Dimension> dimensions;

private:
    void add(const Result& result, const char* side) {
        results.push_back(&result);
        try {
            for (const auto& [name, value] : withDefaults(parseCase(result.key.caseText)).params) {
                setParameter(name, value);
            }
        } catch (const InputError&) {
            set("case", result.key.caseText);
        }
        if (result.key.threads) {
            set("threads", std::to_string(*result.key.threads));
        }
        if (!result.key.backend.empty()) {
            set("backend", result.key.backend);
        }
        set("build", side);
    }

    void setParameter(const std::string& name, std::string_view value) {
        if (!value.starts_with('[') || !value.ends_with(']')) {
            set(name, value.empty() ? "yes" : value);
            return;
        }
        std::string_view items = value.substr(1, value.size() - 2);
        for (int index = 0; !items.empty(); ++index) {
            set(name + "[" + std::to_string(index) + "]", takeItem(items));
        }
    }

    void set(const std::string& name, std::string_view value) {
        const auto [entry, isNew] = m_indexOf.try_emplace(name, dimensions.size());
        if (isNew) {
            dimensions.push_back({name});
        }
        std::vector<std::string>& values = dimensions[entry->second].values;
        values.resize(results.size(), absent);
        values.back() = value;
    }

    void findLevels(Dimension& dimension) const {
        dimension.values.resize(results.size(), absent);
        const std::set<std::string_view> distinct(dimension.values.begin(), dimension.values.end());
        std::vector<std::string>& levels = dimension.levels;
        levels.assign(distinct.begin(), distinct.end());
        dimension.numeric = std::ranges::all_of(
            levels, [](const std::string& level) { return numberInValue(level).has_value(); });
        if (dimension.numeric) {
            std::ranges::sort(levels, {}, numberInValue);
        } else if (dimension.name == "build") {
            std::ranges::reverse(levels);
        } else {
            std::ranges::sort(levels, {}, naturalKey);
        }
    }

    std::map<std::string, size_t> m_indexOf;
};

/// Those with the most timed results first.
std::vector<std::string> opsOf(std::span<const Run> sides) {
    std::map<std::string_view, size_t> counts;
    for (const Run& side : sides) {
        for (const Result& result : side.results) {
            if (valueOf(result, Measure::Time)) {
                ++counts[opOfCase(result.key.caseText)];
            }
        }
    }
    std::vector<std::string> ops;
    ops.reserve(counts.size());
    for (const auto& [op, count] : counts) {
        ops.emplace_back(op);
    }
    std::ranges::stable_sort(ops, std::greater{},
                             [&](const std::string& op) { return counts[op]; });
    return ops;
}

template <typename Value>
Value pick(const std::vector<Value>& choices,
           std::initializer_list<std::optional<std::type_identity_t<Value>>> wishes) {
    for (const auto& wish : wishes) {
        if (wish && std::ranges::find(choices, *wish) != choices.end()) {
            return *wish;
        }
    }
    return choices.front();
}

/// A numeric sweep makes the best curve, and builds make the best series.
const Dimension& dimensionAlongX(const Space& space, const Question& question) {
    if (const Dimension* wanted = space.find(question.against)) {
        return *wanted;
    }
    return *std::ranges::max_element(space.dimensions, {}, [&](const Dimension& each) {
        return std::tuple(each.name != question.seriesBy && each.name != "build",
                          each.numeric && each.levels.size() > 2, each.levels.size());
    });
}

const Dimension* dimensionOfSeries(const Space& space, const Question& question,
                                   const Dimension& x) {
    if (question.seriesBy == "") {
        return nullptr;
    }
    const std::string wanted = question.seriesBy.value_or("");
    for (const char* name : {wanted.c_str(), "build", "type_a", "type", "backend", "threads"}) {
        if (const Dimension* found = space.find(name); found != nullptr && found != &x) {
            return found;
        }
    }
    return nullptr;
}

/// Where each build ran on a backend of its own, to hold the backend would be to drop a build.
bool goesWithBuild(const Dimension& dimension, const Dimension* shown) {
    if (shown == nullptr || shown->name != "build") {
        return false;
    }
    std::set<std::pair<std::string_view, std::string_view>> pairs;
    for (size_t i = 0; i < dimension.values.size() && pairs.size() <= 2; ++i) {
        pairs.emplace(shown->values[i], dimension.values[i]);
    }
    return pairs.size() == 2;
}

struct Slice {
    std::string name;
    std::vector<size_t> members;
    std::set<std::string_view> xs;
};

std::vector<Slice> slicesOf(const Space& space, const Dimension& x, const Dimension* series) {
    std::vector<std::string> names(space.results.size());
    for (const Dimension& held : space.dimensions) {
        if (&held == &x || &held == series || goesWithBuild(held, series) ||
            goesWithBuild(held, &x)) {
            continue;
        }
        for (size_t i = 0; i < names.size(); ++i) {
            names[i] += (names[i].empty() ? "" : ", ") + held.name + "=" + held.values[i];
        }
    }
    std::vector<Slice> slices;
    std::map<std::string_view, size_t> indexOf;
    for (size_t i = 0; i < names.size() && !names[i].empty(); ++i) {
        const auto [entry, isNew] = indexOf.try_emplace(names[i], slices.size());
        Slice& slice = isNew ? slices.emplace_back(Slice{names[i]}) : slices[entry->second];
        slice.members.push_back(i);
        slice.xs.insert(x.values[i]);
    }
    std::ranges::stable_sort(slices, std::greater{}, [](const Slice& slice) {
        return std::pair(slice.xs.size(), slice.members.size());
    });
    return slices;
}

/// Null lets the other dimensions vary, which is better than a curve of one point.
const Slice* sliceToHold(const std::vector<Slice>& slices, const Space& space,
                         const Question& question) {
    if (slices.empty() || question.heldAt == "") {
        return nullptr;
    }
    auto found = std::ranges::find(slices, question.heldAt.value_or(""), &Slice::name);
    if (found == slices.end()) {
        found = std::ranges::find_if(slices, [&](const Slice& slice) {
            return slice.xs.size() > 1 && std::ranges::any_of(slice.members, [&](size_t i) {
                       return space.results[i]->key == question.anchor;
                   });
        });
    }
    return found != slices.end() ? &*found : slices[0].xs.size() > 1 ? slices.data() : nullptr;
}

void addCurves(Exploration& answer, const Space& space, const Dimension& x, const Dimension* series,
               const Slice* slice) {
    std::map<std::string_view, double> positions;
    for (const std::string& level : x.levels) {
        if (slice == nullptr || slice->xs.contains(level)) {
            positions[level] = x.numeric ? *numberInValue(level) : answer.categories.size();
            if (!x.numeric) {
                answer.categories.push_back(level);
            }
        }
    }
    std::map<std::string_view, std::vector<CurvePoint>> points;
    for (size_t n = 0; n < (slice != nullptr ? slice->members.size() : space.results.size()); ++n) {
        const size_t i = slice != nullptr ? slice->members[n] : n;
        if (const auto y = valueOf(*space.results[i], answer.measure)) {
            points[series != nullptr ? series->values[i] : std::as_const(answer.op)].push_back(
                {positions[x.values[i]], x.values[i], *y, space.results[i]->key});
        }
    }
    for (const std::string& name : series != nullptr ? series->levels : std::vector{answer.op}) {
        if (Curve curve{name, std::move(points[name])}; !curve.points.empty()) {
            std::ranges::stable_sort(curve.points, {}, &CurvePoint::x);
            curve.joinable =
                std::ranges::adjacent_find(curve.points, {}, &CurvePoint::x) == curve.points.end();
            answer.curves.push_back(std::move(curve));
        }
    }
}

} // namespace

Exploration explore(std::span<const Run> sides, const Question& question) {
    Exploration answer{.ops = opsOf(sides)};
    if (answer.ops.empty()) {
        return answer;
    }
    const std::string anchorOp(question.anchor ? opOfCase(question.anchor->caseText) : "");
    answer.op = pick(answer.ops, {question.op, anchorOp});
    const Space space(sides, answer.op);
    for (const Measure measure :
         {Measure::Time, Measure::Gflops, Measure::GigabytesPerSecond, Measure::TokensPerSecond}) {
        if (std::ranges::any_of(space.results, [&](const Result* result) {
                return valueOf(*result, measure).has_value();
            })) {
            answer.measures.push_back(measure);
        }
    }
    answer.measure = pick(answer.measures, {question.measure, Measure::TokensPerSecond,
                                            Measure::Gflops, Measure::GigabytesPerSecond});
    if (space.dimensions.empty()) {
        return answer;
    }
    for (const Dimension& dimension : space.dimensions) {
        answer.dimensions.push_back(dimension.name);
    }
    const Dimension& x = dimensionAlongX(space, question);
    const Dimension* series = dimensionOfSeries(space, question, x);
    const std::vector<Slice> slices = slicesOf(space, x, series);
    const Slice* slice = sliceToHold(slices, space, question);
    for (const Slice& each : slices) {
        if (answer.slices.size() < mostSlices || &each == slice) {
            answer.slices.push_back(each.name);
        }
    }
    answer.against = x.name;
    answer.seriesBy = series != nullptr ? series->name : "";
    answer.heldAt = slice != nullptr ? slice->name : "";
    addCurves(answer, space, x, series, slice);
    return answer;
}

} // namespace opscope
