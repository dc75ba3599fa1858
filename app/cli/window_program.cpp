#include "app/cli/window_program.h"

#include "kernels/cases/error.h"

#include <cstring>
#include <filesystem>
#include <fmt/core.h>
#include <unistd.h>

namespace opscope {

void becomeWindowProgram(std::vector<std::string> arguments) {
    std::string program =
        std::filesystem::canonical("/proc/self/exe").parent_path() / "opscope-gui";
    std::vector<char*> argv{program.data()};
    for (auto& argument : arguments) {
        argv.push_back(argument.data());
    }
    argv.push_back(nullptr);
    execv(program.c_str(), argv.data());
    throw MeasureError(fmt::format("cannot start {}: {}; it is built where Qt 6 is installed",
                                   program, std::strerror(errno)));
}

} // namespace opscope
