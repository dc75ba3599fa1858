#include "app/cli/commands.h"
#include "collector/timing/diagnosis.h"

namespace opscope {
namespace {

Section sectionOf(std::string title, const Facts& facts) {
    Table table{.columns = {{"Name"}, {"Value"}}};
    for (const auto& [name, value] : facts) {
        table.rows.push_back({{name}, {value}});
    }
    return {std::move(title), {std::move(table)}};
}

class DoctorCommand : public Command {
public:
    std::string name() const override { return "doctor"; }
    std::string description() const override {
        return "Show devices, features, and what will add noise";
    }
    std::vector<Option> options() override {
        return {{"build", "BUILD", "builtin (default), a ggml folder or archive, or a plugin",
                 &m_build}};
    }

    ExitStatus run(const Context& context) override {
        auto diagnosis = diagnose({.source = resolveBuild(m_build)});
        if (diagnosis.advice.empty()) {
            diagnosis.advice.emplace_back("Nothing found that would add noise or mislead.");
        }
        writeDocument(context.output, {"Check-up of " + m_build,
                                       {{"Advice", {Bullets{diagnosis.advice}}},
                                        sectionOf("Build", diagnosis.build.facts),
                                        sectionOf("Machine", diagnosis.machine),
                                        sectionOf("Conditions", diagnosis.conditions)}});
        return exitDone;
    }

private:
    std::string m_build = "builtin";
};

} // namespace

std::unique_ptr<Command> makeDoctorCommand() { return std::make_unique<DoctorCommand>(); }

} // namespace opscope
