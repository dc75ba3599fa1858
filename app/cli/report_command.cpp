#include "app/cli/commands.h"
#include "app/cli/stored.h"
#include "app/cli/window_program.h"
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
            {"run,--run", "RUN", "Its id or label (default: the newest run or comparison)", &m_run},
            {"--comparison", "ID", "Report this comparison", &m_comparison},
            {"-o,--out,--output", "FILE",
             "Write here; .md, .html, .pdf, .csv, .json, .xml, .svg or .png sets the format",
             &m_file},
            {"--chart", "NAME", "The chart for SVG or PNG (default: the first)", &m_chart}};
    }
    bool draws() const override { return true; }

    ExitStatus run(const Context& context) override {
        const Format format = chosenFormat(context.output.format);
        const auto record =
            findRecord(Store(context.database, Store::Access::Read), m_run, m_comparison);
        if (std::error_code absent; std::filesystem::equivalent(m_file, context.database, absent)) {
            throw InputError(m_file + " is the database; give --out another name");
        }
        if (isDrawn(format)) {
            draw(context, record);
        }
        if (m_file.empty()) {
            writeRecord(context.output, record);
            return exitDone;
        }
        std::ofstream file(m_file, std::ios::binary);
        if (file) {
            writeRecord({.stream = file, .format = format, .all = context.output.all}, record);
            file.close();
        }
        if (!file) {
            throw InputError(fmt::format("cannot write {}: {}", m_file, std::strerror(errno)));
        }
        return exitDone;
    }

private:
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

    std::string m_run;
    std::string m_comparison;
    std::string m_file;
    std::string m_chart;
};

} // namespace

std::unique_ptr<Command> makeReportCommand() { return std::make_unique<ReportCommand>(); }

} // namespace opscope
