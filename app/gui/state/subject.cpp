#include "app/gui/state/subject.h"

#include "db/analysis/unpaired.h"
#include "db/store/store.h"

namespace opscope {
namespace {

Choice latestOf(const Subject& subject) {
    if (!subject.comparisons.empty()) {
        return {Choice::Kind::Comparison, subject.comparisons.back().id};
    }
    return subject.runs.empty() ? Choice{} : Choice{Choice::Kind::Run, subject.runs.back().id};
}

} // namespace

std::vector<const Run*> Subject::sides() const {
    if (comparison) {
        return {&comparison->before, &comparison->after};
    }
    return run ? std::vector{&*run} : std::vector<const Run*>{};
}

size_t Subject::rowCount() const {
    return comparison ? comparison->cases.size() : run ? run->results.size() : 0;
}

const ResultKey& Subject::keyOf(size_t row) const {
    return comparison ? comparison->after.results[comparison->cases[row].after].key
                      : run->results[row].key;
}

std::optional<size_t> Subject::rowOf(const std::optional<ResultKey>& key) const {
    for (size_t row = 0, rows = key ? rowCount() : 0; row < rows; ++row) {
        if (keyOf(row) == *key) {
            return row;
        }
    }
    return std::nullopt;
}

std::shared_ptr<const Subject> loadSubject(const std::filesystem::path& database, Choice choice) {
    const Store store(database, Store::Access::Read);
    auto subject = std::make_shared<Subject>();
    subject->database = database;
    subject->comparisons = store.comparisons();
    subject->runs = store.runs();
    if (choice.kind == Choice::Kind::Latest) {
        choice = latestOf(*subject);
    }
    subject->choice = choice;
    if (choice.kind == Choice::Kind::Comparison) {
        subject->comparison = store.comparison(choice.id);
    } else if (choice.kind == Choice::Kind::TwoRuns) {
        subject->comparison =
            compareRuns(store.run(choice.id), store.run(choice.afterId), choice.tolerance);
    } else if (choice.kind == Choice::Kind::Run) {
        subject->run = store.run(choice.id);
    }
    if (subject->comparison) {
        subject->summary = summarise(*subject->comparison);
    }
    return subject;
}

Scope::Scope(std::shared_ptr<const Subject> whole, Filter wanted)
    : subject(std::move(whole)), filter(std::move(wanted)) {
    for (const Run* side : subject->sides()) {
        passes.emplace_back(side->results.size());
    }
    auto compared = passes;
    if (const auto& comparison = subject->comparison) {
        // In stored order, which is the order in memory.
        for (const CaseVerdict& pair : comparison->cases) {
            const bool pass = filter.matches(comparison->after.results[pair.after], pair.verdict);
            passes[0][pair.before] = passes[1][pair.after] = pass;
            compared[0][pair.before] = compared[1][pair.after] = true;
        }
        for (const size_t index : subject->summary.order) {
            if (passes[1][comparison->cases[index].after]) {
                rows.push_back(index);
            }
        }
    }
    for (size_t side = 0; const Run* run : subject->sides()) {
        for (size_t index = 0; index < run->results.size(); ++index) {
            if (!compared[side][index] && filter.matches(run->results[index])) {
                passes[side][index] = true;
                if (subject->run) {
                    rows.push_back(index);
                }
            }
        }
        ++side;
    }
}

std::vector<Run> Scope::filteredSides() const {
    std::vector<Run> filtered;
    for (const Run* side : subject->sides()) {
        const std::vector<bool>& pass = passes[filtered.size()];
        Run& copy = filtered.emplace_back();
        static_cast<RunHeader&>(copy) = *side;
        for (size_t index = 0; index < pass.size(); ++index) {
            if (pass[index]) {
                copy.results.emplace_back(side->results[index]).rounds = std::vector<Round>{};
            }
        }
    }
    return filtered;
}

} // namespace opscope
