#include "collector/sampling/agent_link.h"

#include "collector/builds/build_source.h"
#include "collector/worker/spawning.h"

#include <fcntl.h>
#include <fmt/core.h>

namespace opscope {
namespace {

int openAgent(const char* name) {
    const auto file = privateFolder() / name;
    return checked(open(file.c_str(), O_RDONLY | O_CLOEXEC), file.c_str());
}

/// Unlike an inherited descriptor, this survives a program that closes all it did not open. Unlike
/// the agents' own paths, it has no space or colon for the loader to split at.
std::string pathOf(int descriptor) { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor); }

} // namespace

AgentLink::AgentLink(const char* variable, size_t bytes)
    : m_variable(variable), m_memory(bytes), m_loaderAgent(openAgent("libopscope-loader-agent.so")),
      m_threadsAgent(openAgent("libopscope-threads-agent.so")) {}

std::vector<std::string> AgentLink::addedTo(std::vector<std::string> settings) const {
    const auto given = environmentWith(settings);
    const auto append = [&](const std::string& name, const std::string& item) {
        const std::string prefix = name + "=";
        std::string setting = prefix;
        for (const std::string& each : given) {
            if (each.starts_with(prefix) && each != prefix) {
                setting.assign(each).append(":");
            }
        }
        settings.push_back(setting + item);
    };
    append("LD_AUDIT", pathOf(m_loaderAgent.get()));
    append("LD_PRELOAD", pathOf(m_threadsAgent.get()));
    // A program built with AddressSanitizer refuses to start behind any preloaded library.
    append("ASAN_OPTIONS", "verify_asan_link_order=0");
    settings.push_back(fmt::format("{}={}", m_variable, pathOf(m_memory.descriptor())));
    return settings;
}

} // namespace opscope
