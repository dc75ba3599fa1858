#include "app/cli/commands.h"
#include "app/cli/messages.h"
#include "kernels/cases/error.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <unistd.h>

namespace opscope {
namespace {

constexpr std::array factories{
    makeCompareCommand,  //
    makeRunCommand,      //
    makeCheckCommand,    //
    makeProfileCommand,  //
    makeTuneCommand,     //
    makeRooflineCommand, //
    makeRecordCommand,   //
    makeHistoryCommand,  //
    makeBisectCommand,   //
    makeMergeCommand,    //
    makeSubmitCommand,   //
    makeMachinesCommand, //
    makeDoctorCommand,   //
    makeImportCommand,   //
    makeListCommand,     //
    makeShowCommand,     //
    makeReportCommand,   //
    makeGuiCommand,      //
};

void declare(CLI::App& app, const Option& option) {
    if (auto* const* flag = std::get_if<bool*>(&option.target)) {
        app.add_flag(option.names, **flag, option.help);
    } else if (auto* const* text = std::get_if<std::string*>(&option.target)) {
        app.add_option(option.names, **text, option.help)->type_name(option.valueName);
    } else {
        auto* list = app.add_option(
            option.names, *std::get<std::vector<std::string>*>(option.target), option.help);
        list->type_name(option.valueName)->allow_extra_args(!option.names.starts_with('-'));
        if (option.values == Option::Values::CommaSeparated) {
            list->delimiter(',');
        }
    }
}

int run(int argc, char** argv) {
    CLI::App app("Measures tensor kernels, and says which changes are real.", "opscope");
    app.set_version_flag("--version", "opscope " OPSCOPE_VERSION);
    app.require_subcommand(0, 1);
    std::string database = "opscope.db";
    std::string format = "table";
    bool all = false;
    const std::vector<Option> shared{
        {"--db", "FILE", "The database (default: opscope.db)", &database},
        {"--format", "FORMAT", "table (default), md, csv, json, html or junit", &format},
        {"--all", "", "List every row, however long the table gets", &all}};

    std::map<std::string, std::unique_ptr<Command>> commands;
    for (const auto& option : shared) {
        declare(app, option);
    }
    for (const auto factory : factories) {
        auto command = factory();
        auto* parser = app.add_subcommand(command->name(), command->description());
        for (const auto& options : {command->options(), shared}) {
            for (const auto& option : options) {
                declare(*parser, option);
            }
        }
        commands[parser->get_name()] = std::move(command);
    }
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    try {
        app.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw InputError(std::string(error.what()) + "; see opscope " +
                         (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help");
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return exitBadInput;
    }

    const bool colour = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
    const Context context{database,
                          {std::cout, parseFormat(format), colour, all},
                          {std::min(dashes + 1, argv + argc), argv + argc}};
    Command& command = *commands.at(app.get_subcommands().front()->get_name());
    if (!context.program.empty() && !command.takesProgram()) {
        throw InputError(command.name() + " takes no program after --; write a name that starts "
                                          "with a dash as ./-name");
    }
    if (dashes + 1 == argv + argc) {
        throw InputError("no program follows --");
    }
    if (!command.draws()) {
        requireText(context.output.format);
    }
    const auto status = command.run(context);
    if (!std::cout.flush()) {
        throw MeasureError("cannot write to standard output");
    }
    return status;
}

} // namespace
} // namespace opscope

int main(int argc, char** argv) {
    using namespace opscope;
    std::ios::sync_with_stdio(false);
    try {
        return run(argc, argv);
    } catch (const InputError& error) {
        tellUser(error.what());
        return exitBadInput;
    } catch (const std::exception& error) {
        tellUser(error.what());
        return exitCouldNotMeasure;
    }
}
