#pragma once

#include "app/report/output.h"

#include <filesystem>
#include <memory>

namespace opscope {

enum ExitStatus { exitDone = 0, exitGateFailed = 1, exitBadInput = 2, exitCouldNotMeasure = 3 };

/// An option or, where the name has no dash, a positional argument.
struct Option {
    enum class Values { One, CommaSeparated };
    std::string names; ///< "-o,--ops"
    std::string valueName;
    std::string help;
    /// A vector makes the option repeatable.
    std::variant<bool*, std::string*, std::vector<std::string>*> target;
    Values values = Values::One;
};

/// What every command is given.
struct Context {
    std::filesystem::path database;
    Output output;
    std::vector<std::string> program; ///< What follows `--`.
};

/// Commands declare their options as data, so that the parser, which is slow to compile, is in one
/// file. To add one, declare its factory in commands.h and list it in main.cpp.
class Command {
public:
    virtual ~Command() = default;
    virtual std::string name() const = 0;
    virtual std::string description() const = 0;
    /// The targets are members of the command, and are filled before run().
    virtual std::vector<Option> options() = 0;
    /// Whether it also takes the formats that are not text.
    virtual bool draws() const { return false; }
    virtual bool takesProgram() const { return false; }
    virtual ExitStatus run(const Context& context) = 0;
};

} // namespace opscope
