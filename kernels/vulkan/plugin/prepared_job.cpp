#include "kernels/vulkan/plugin/prepared_job.h"

#include <charconv>

namespace opscope::vulkan {
namespace {

std::string microsecondsText(double value) {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, 3).ptr};
}

} // namespace

PreparedJob::PreparedJob(const OpscopeHost& host, const Device& device, Program program)
    : m_host(host), m_device(device), m_program(std::move(program)) {
    for (const std::string& name : m_program.variants) {
        m_variants.push_back(name.c_str());
    }
    m_variants.push_back(nullptr);
}

// As in a model, no dispatch overlaps the one before it.
void PreparedJob::record(VkCommandBuffer commands, int firstCopy, int repetitions,
                         const std::function<void()>& after) const {
    for (int repetition = 0; repetition < repetitions; ++repetition) {
        for (const Pipeline& pipeline : m_program.pipelines) {
            pipeline.record(commands, (firstCopy + repetition) % m_program.copies);
            addBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
            after();
        }
    }
}

VkCommandBuffer PreparedJob::stage(int firstCopy, int repetitions) {
    constexpr size_t mostKept = 16;
    const std::pair key{firstCopy, repetitions};
    if (!m_recorded.contains(key)) {
        if (m_recorded.size() == mostKept) {
            m_recorded.clear();
        }
        m_recorded.emplace(key, m_device.record([&](VkCommandBuffer commands) {
            record(commands, firstCopy, repetitions, [] {});
        }));
    }
    return m_recorded.at(key).get();
}

std::vector<double> PreparedJob::timeOnDevice(int firstCopy, int repetitions,
                                              size_t dispatches) const {
    const char* what = "reading timestamps";
    std::vector<uint64_t> ticks(repetitions * m_program.pipelines.size() / dispatches + 1);
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = static_cast<uint32_t>(ticks.size())};
    const auto pool = m_device.make(vkCreateQueryPool, vkDestroyQueryPool, info, what);
    const auto recorded = m_device.record([&](VkCommandBuffer commands) {
        vkCmdResetQueryPool(commands, pool.get(), 0, info.queryCount);
        size_t done = 0;
        const auto stamp = [&] {
            if (done % dispatches == 0) {
                vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool.get(),
                                    done / dispatches);
            }
            ++done;
        };
        stamp();
        record(commands, firstCopy, repetitions, stamp);
    });
    m_device.submit(recorded.get());
    check(vkGetQueryPoolResults(m_device.handle(), pool.get(), 0, info.queryCount, 8 * ticks.size(),
                                ticks.data(), 8, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          what);
    const Adapter& adapter = m_device.adapter();
    std::vector<double> times;
    for (size_t i = 1; i < ticks.size(); ++i) {
        const uint64_t elapsed =
            (ticks[i] - ticks[i - 1]) & UINT64_MAX >> (64 - adapter.timestampBits);
        times.push_back(static_cast<double>(elapsed) * adapter.properties.limits.timestampPeriod /
                        1e3);
    }
    return times;
}

void PreparedJob::inspect(int firstCopy, int repetitions) const {
    const auto& pipelines = m_program.pipelines;
    if (pipelines.empty()) {
        return;
    }
    // Timestamps between dispatches take time themselves, so the total is measured without them.
    constexpr int mostStamped = 32;
    const int stamped = std::min(repetitions, mostStamped);
    std::vector<double> times;
    if (m_device.adapter().timestampBits > 0) {
        const double total =
            timeOnDevice(firstCopy, repetitions, repetitions * pipelines.size()).front();
        m_host.describe("device time (us)", microsecondsText(total / repetitions).c_str());
        times = timeOnDevice(firstCopy + repetitions, stamped, 1);
    }
    std::vector<std::string> shaders;
    std::string names;
    for (size_t index = 0; index < pipelines.size(); ++index) {
        const Dispatch& dispatch = pipelines[index].dispatch();
        if (std::ranges::count(shaders, dispatch.shader) == 0) {
            names += (shaders.empty() ? "" : "; ") + dispatch.shader;
            shaders.push_back(dispatch.shader);
        }
        double sum = 0;
        for (size_t i = index; i < times.size(); i += pipelines.size()) {
            sum += times[i];
        }
        std::string text = dispatch.shader + ": " +
                           (times.empty() ? "" : microsecondsText(sum / stamped) + " us, ");
        text += "grid " + std::to_string(dispatch.groups) + ", block " +
                std::to_string(dispatch.threads);
        for (const auto& [name, value] : pipelines[index].statistics()) {
            text.append(", ").append(name).append(" ").append(value);
        }
        m_host.describe(("kernel " + std::to_string(index + 1)).c_str(), text.c_str());
    }
    m_host.describe("kernels", names.c_str());
}

} // namespace opscope::vulkan
