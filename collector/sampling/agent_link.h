#pragma once

#include "collector/worker/shared_memory.h"

#include <string>
#include <vector>

namespace opscope {

/// Memory to share with the agents, and the environment that loads them into a program.
class AgentLink {
public:
    AgentLink(const char* variable, size_t bytes);

    std::byte* memory() const { return m_memory.bytes().data(); }
    /// These NAME=VALUE settings, with ours added.
    std::vector<std::string> addedTo(std::vector<std::string> settings) const;

private:
    const char* m_variable;
    SharedMemory m_memory;
    Descriptor m_loaderAgent;
    Descriptor m_threadsAgent;
};

} // namespace opscope
