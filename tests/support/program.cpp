#include "tests/support/program.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace opscope::test {

Program::Program(const std::vector<std::string>& command, const std::filesystem::path& folder,
                 const std::string& input) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, m_streams.write("in", input).c_str(), O_RDONLY,
                                     0);
    posix_spawn_file_actions_addopen(&actions, 1, m_streams.write("out", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 2, m_streams.write("err", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    std::vector<char*> argv;
    argv.reserve(command.size() + 1);
    for (const auto& word : command) {
        argv.push_back(const_cast<char*>(word.c_str()));
    }
    argv.push_back(nullptr);
    const int error = posix_spawnp(&m_pid, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), command[0]);
    }
}

Program::~Program() {
    if (m_pid != 0) {
        kill(m_pid, SIGKILL);
        waitpid(m_pid, nullptr, 0);
    }
}

Finished Program::wait() {
    int status = 0;
    waitpid(m_pid, &status, 0);
    m_pid = 0;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            readFile(m_streams / "out"), readFile(m_streams / "err")};
}

std::vector<std::string> opscopeCommand(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), binaryDir() / "bin/opscope");
    return arguments;
}

Finished runOpscope(const TempDir& folder, const std::vector<std::string>& arguments,
                    const std::string& input) {
    return Program(opscopeCommand(arguments), folder.path(), input).wait();
}

} // namespace opscope::test
