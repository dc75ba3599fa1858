#include "app/cli/commands.h"
#include "app/cli/stored.h"
#include "app/cli/window_program.h"
#include "app/report/support.h"
#include "kernels/cases/error.h"

#include <cstring>
#include <fmt/core.h>
#include <fstream>

namespace opscope {
namespace {

class ReportCommand : public Command {
public:
    std::string name() const override { return "report"; }
    std::string description() const override {
        return "Write a stored run or comparison as Markdown, HTML, PDF, JUnit or a chart";
    }
    std::vector<Option> options() override {
        return {
            {"run,--run", "RUN", "Ids or labels (default: the newest run or comparison)", &m_runs},
            {"--comparison", "ID", "Report this comparison", &m_comparison},
            {"-o,--out,--output", "FILE",
             "Write here; .md, .html, .pdf, .csv, .json, .xml, .svg or .png sets the format",
             &m_file},
            {"--support", "", "The support matrix: ops by backend", &m_isSupport},
            {"--chart", "NAME", "The chart for SVG or PNG (default: the first)", &m_chart}};
    }
    bool draws() const override { return true; }

    ExitStatus run(const Context& context) override {
        const Format format = chosenFormat(context.output.format);
        const Store store(context.database, Store::Access::Read);
        auto record = findRecord(store, m_runs.empty() ? "" : m_runs.front(), m_comparison);
        if (std::error_code absent; std::filesystem::equivalent(m_file, context.database, absent)) {
            throw InputError(m_file + " is the database; give --out another name");
        }
        if (isDrawn(format)) {
            draw(context, record);
        }
        const auto write = writerOf(store, std::move(record));
        if (m_file.empty()) {
            write(context.output);
            return exitDone;
        }
        std::ofstream file(m_file, std::ios::binary);
        if (file) {
            write({.stream = file, .format = format, .all = context.output.all});
            file.close();
        }
        if (!file) {
            throw InputError(fmt::format("cannot write {}: {}", m_file, std::strerror(errno)));
        }
        return exitDone;
    }

private:
    std::function<void(const Output&)> writerOf(const Store& store,
                                                std::variant<Run, Comparison> record) const {
        std::vector<Run> runs;
        if (auto* comparison = std::get_if<Comparison>(&record); comparison == nullptr) {
            runs.push_back(std::get<Run>(std::move(record)));
        } else if (m_isSupport) {
            runs = {std::move(comparison->before), std::move(comparison->after)};
        } else {
            return std::bind(writeComparison, std::placeholders::_1, std::move(*comparison));
        }
        for (size_t i = 1; i < m_runs.size(); ++i) {
            runs.push_back(store.run(findRun(store, m_runs[i])));
        }
        return std::bind(m_isSupport ? writeSupport : writeRuns, std::placeholders::_1,
                         std::move(runs));
    }

    Format chosenFormat(Format given) const {
        const std::optional<Format> named = formatOfFile(m_file);
        if (given == Format::Table && !m_file.empty() && !named) {
            throw InputError(
                "the ending of " + m_file +
                " names no format; use .md, .html, .pdf, .csv, .json, .xml, .svg, .png "
                "or .txt, or give --format");
        }
        const Format format = given == Format::Table ? named.value_or(given) : given;
        if (isDrawn(format) && named != format) {
            throw InputError("pdf, svg and png need --out with a file name of that ending");
        }
        if (isDrawn(format) && (m_isSupport || m_runs.size() > 1)) {
            throw InputError("pdf, svg and png show one run or comparison; use html for several "
                             "runs or the support matrix");
        }
        if (format == Format::Junit && m_isSupport) {
            throw InputError("the support matrix has no junit form; leave out --support");
        }
        if (!m_chart.empty() && format != Format::Svg && format != Format::Png) {
            throw InputError("--chart needs --out with a .svg or .png file");
        }
        return format;
    }

    [[noreturn]] void draw(const Context& context,
                           const std::variant<Run, Comparison>& record) const {
        const int64_t id = std::visit([](const auto& each) { return each.id; }, record);
        std::vector<std::string> arguments{
            "--db=" + context.database.string(), "--export=" + m_file,
            fmt::format("--{}={}", std::holds_alternative<Run>(record) ? "run" : "comparison", id)};
        if (!m_chart.empty()) {
            arguments.push_back("--chart=" + m_chart);
        }
        becomeWindowProgram(std::move(arguments));
    }

    std::vector<std::string> m_runs;
    std::string m_comparison;
    std::string m_file;
    std::string m_chart;
    bool m_isSupport = false;
};

} // namespace

std::unique_ptr<Command> makeReportCommand() { return std::make_unique<ReportCommand>(); }

} // namespace opscope
