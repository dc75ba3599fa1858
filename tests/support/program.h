#pragma once

#include "tests/support/paths.h"

#include <sys/types.h>
#include <vector>

namespace opscope::test {

struct Finished {
    int status = 0; ///< The exit status, or 128 plus the signal.
    std::string out;
    std::string err;
};

/// A child process that works in `folder`. It is killed if nobody waits for it.
class Program {
public:
    Program(const std::vector<std::string>& command, const std::filesystem::path& folder,
            const std::string& input = {});
    ~Program();
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;

    pid_t pid() const { return m_pid; }
    Finished wait();

private:
    TempDir m_streams;
    pid_t m_pid = 0;
};

/// The command line that runs the built `opscope` with these arguments.
std::vector<std::string> opscopeCommand(std::vector<std::string> arguments);

/// Runs `opscope` in `folder`, where it keeps its default database.
Finished runOpscope(const TempDir& folder, const std::vector<std::string>& arguments,
                    const std::string& input = {});

} // namespace opscope::test
