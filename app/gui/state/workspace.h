#pragma once

#include "app/gui/state/importing.h"
#include "app/gui/state/job.h"

namespace opscope {

/// What the user points at. Each page shows as much of it as it can.
struct Selection {
    std::optional<ResultKey> result;
    std::optional<size_t> loop; ///< Index into the loops of the last side.

    bool operator==(const Selection&) const = default;
};

/// The state that all pages share: one subject, one filter and one selection.
class Workspace {
public:
    struct Notice {
        enum class Kind { Information, Error };
        Kind kind = Kind::Information;
        std::vector<std::string> lines;
    };

    /// Starts empty. Imports go to `database`, which need not exist.
    explicit Workspace(const std::filesystem::path& database);

    /// On failure, what was shown stays, and a notice says why.
    void open(const std::filesystem::path& database, Choice choice = {});
    /// Selects the result, if the choice has it.
    void choose(Choice choice, std::optional<ResultKey> result = {});
    /// Shows nothing until results are imported into `database`.
    void startEmpty(const std::filesystem::path& database);
    /// Opens one opscope database, or imports result files.
    void openOrImport(std::vector<std::filesystem::path> files);
    void paste(std::string text);
    void cancel();

    /// Throws InputError for a malformed filter, and keeps the previous one.
    void setFilter(std::string_view text);
    void select(Selection selection);

    const ScopePtr& scope() const { return m_scope; }
    const Subject& subject() const { return *m_scope->subject; }
    const Selection& selection() const { return m_selection; }
    bool loading() const { return m_loading.running(); }

    std::function<void()> changed = [] {};
    std::function<void(const Notice&)> noticed = [](const Notice&) {};
    /// A page asks for another to be shown, by its title.
    std::function<void(std::string_view title)> pageWanted = [](std::string_view) {};

private:
    void load(std::function<Opened()> loader, std::optional<ResultKey> result = {});
    void applyFilter();
    void adopt(ScopePtr scope);
    void fail(const std::string& message);

    ScopePtr m_scope;
    Filter m_filter;
    int m_filterVersion = 0;
    Selection m_selection;
    Job m_loading{[this](const std::string& message) { fail(message); }};
    Job m_filtering{[this](const std::string& message) { fail(message); }};
};

} // namespace opscope
