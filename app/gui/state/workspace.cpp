#include "app/gui/state/workspace.h"

#include <algorithm>

namespace opscope {
namespace {

bool passes(const Scope& scope, const ResultKey& key) {
    for (size_t side = 0; const Run* run : scope.subject->sides()) {
        const std::vector<bool>& pass = scope.passes[side++];
        for (size_t index = 0; index < pass.size(); ++index) {
            if (pass[index] && run->results[index].key == key) {
                return true;
            }
        }
    }
    return false;
}

/// The selected result while it is in sight, and otherwise the first row.
std::optional<ResultKey> resultToSelect(const Scope& scope, const std::optional<ResultKey>& now) {
    if (now && passes(scope, *now)) {
        return now;
    }
    return scope.rows.empty() ? std::nullopt : std::optional(scope.subject->keyOf(scope.rows[0]));
}

} // namespace

Workspace::Workspace(const std::filesystem::path& database) { startEmpty(database); }

void Workspace::startEmpty(const std::filesystem::path& database) {
    m_loading.cancel();
    adopt(std::make_shared<Scope>(std::make_shared<Subject>(Subject{database}), m_filter));
}

void Workspace::open(const std::filesystem::path& database, Choice choice) {
    load([database, choice] { return Opened{loadSubject(database, choice)}; });
}

void Workspace::choose(Choice choice, std::optional<ResultKey> result) {
    load([database = subject().database, choice] { return Opened{loadSubject(database, choice)}; },
         std::move(result));
}

void Workspace::openOrImport(std::vector<std::filesystem::path> files) {
    load([now = m_scope->subject, files = std::move(files)] { return importFiles(*now, files); });
}

void Workspace::paste(std::string text) {
    load([now = m_scope->subject, text = std::move(text)] { return importText(*now, text); });
}

void Workspace::cancel() {
    m_loading.cancel();
    changed();
}

void Workspace::setFilter(std::string_view text) {
    m_filter = Filter(text);
    ++m_filterVersion;
    applyFilter();
}

void Workspace::select(Selection selection) {
    m_selection = std::move(selection);
    changed();
}

void Workspace::load(std::function<Opened()> loader, std::optional<ResultKey> result) {
    m_loading.start([this, loader = std::move(loader), result = std::move(result),
                     filter = m_filter, version = m_filterVersion] {
        const Opened opened = loader();
        const auto scope = std::make_shared<const Scope>(opened.subject, filter);
        return [this, scope, version, result, remarks = opened.remarks] {
            adopt(scope);
            if (result) {
                select({resultToSelect(*scope, result)});
            }
            noticed({Notice::Kind::Information, remarks});
            if (version != m_filterVersion) {
                applyFilter();
            }
        };
    });
    changed();
}

void Workspace::applyFilter() {
    m_filtering.start([this, subject = m_scope->subject, filter = m_filter] {
        return [this, scope = std::make_shared<const Scope>(subject, filter)] { adopt(scope); };
    });
}

void Workspace::adopt(ScopePtr scope) {
    m_filtering.cancel();
    if (m_scope && m_scope->subject != scope->subject) {
        m_selection = {};
    }
    m_selection.result = resultToSelect(*scope, m_selection.result);
    m_scope = std::move(scope);
    changed();
}

void Workspace::fail(const std::string& message) {
    changed();
    noticed({Notice::Kind::Error, {message}});
}

} // namespace opscope
