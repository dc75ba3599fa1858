#pragma once

#include "kernels/vulkan/plugin/builder.h"

namespace opscope::vulkan {

class PreparedJob {
public:
    PreparedJob(const OpscopeHost& host, const Device& device, Program program);

    const OpscopeHost& host() const { return m_host; }
    const char* const* variants() const { return m_variants.data(); }

    /// Records the commands of such a run, unless they are at hand.
    VkCommandBuffer stage(int firstCopy, int repetitions);
    void run(int firstCopy, int repetitions) { m_device.submit(stage(firstCopy, repetitions)); }
    void readBack() const { m_device.download(m_program.output, 0, m_program.hostOutput); }
    void inspect(int firstCopy, int repetitions) const;

private:
    /// `after` is called after each dispatch and its barrier.
    void record(VkCommandBuffer commands, int firstCopy, int repetitions,
                const std::function<void()>& after) const;
    /// The microseconds that each run of `dispatches` dispatches takes on the device.
    std::vector<double> timeOnDevice(int firstCopy, int repetitions, size_t dispatches) const;

    const OpscopeHost& m_host;
    const Device& m_device;
    Program m_program;
    std::vector<const char*> m_variants;
    std::map<std::pair<int, int>, Owned<VkCommandBuffer>> m_recorded;
};

} // namespace opscope::vulkan
