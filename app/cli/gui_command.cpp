#include "app/cli/commands.h"
#include "app/cli/window_program.h"

namespace opscope {
namespace {

class GuiCommand : public Command {
public:
    std::string name() const override { return "gui"; }
    std::string description() const override { return "Open the window"; }
    std::vector<Option> options() override {
        return {{"file", "FILE", "The database to open", &m_file}};
    }

    ExitStatus run(const Context& context) override {
        becomeWindowProgram({"--db", m_file.empty() ? context.database.string() : m_file});
    }

private:
    std::string m_file;
};

} // namespace

std::unique_ptr<Command> makeGuiCommand() { return std::make_unique<GuiCommand>(); }

} // namespace opscope
