#pragma once

#include "kernels/plugin/tensor_access.h"
#include "kernels/vulkan/plugin/pipeline.h"

#include <map>

namespace opscope::vulkan {

/// What a job needs on the device.
struct Program {
    int copies = 1;
    std::vector<Buffer> buffers;
    std::vector<Pipeline> pipelines; ///< One evaluation, in order.
    std::vector<std::string> variants;
    Buffer output;
    std::span<std::byte> hostOutput; ///< With its guards, as `output` is.
};

/// Turns a job into a program, op by op.
class Builder {
public:
    Builder(const Device& device, const OpscopeJob& job);

    const Adapter& adapter() const { return m_device.adapter(); }
    const OpscopeJob& job() const { return m_job; }

    /// The tensor on the device, to which its memory is copied on first use.
    Operand operand(const OpscopeTensor& tensor);
    /// Absent where the tensor has no such source.
    Operand source(const OpscopeTensor& tensor, int slot);
    /// Gives `shape`, which is dense, memory of its own.
    Operand scratch(Operand shape);
    /// The same, and written once: memory that never was may all be one page.
    Operand patterned(Operand shape);
    /// The same with these bytes in it, and a copy for each place in the ring if it is a weight.
    Operand filled(Operand shape, std::span<const std::byte> bytes, bool isWeight = false);
    /// One row of f32 or i32.
    template <class T>
    Operand table(const std::vector<T>& values) {
        const auto shape =
            Operand::dense(std::is_integral_v<T> ? "i32" : "f32", {std::ssize(values), 1, 1, 1});
        return filled(shape, std::as_bytes(std::span(values)));
    }

    /// The way that the job's variant names, or else the first. Each has a name(). The first op
    /// that has a choice gives the program its variants.
    template <class Way>
    Way choose(const std::vector<Way>& ways) {
        std::vector<std::string> names;
        names.reserve(ways.size());
        for (const Way& way : ways) {
            names.push_back(way.name());
        }
        return ways[chosenAmong(names)];
    }

    void add(Dispatch dispatch);
    /// For a shader whose invocations each do one of `items`.
    void addForEach(int64_t items, std::string shader, std::vector<int64_t> options,
                    std::vector<Operand> operands);

    Program finish();

private:
    Buffer allocate(uint64_t bytes);
    Operand mirror(const OpscopeTensor& owner);
    size_t chosenAmong(const std::vector<std::string>& names);

    const Device& m_device;
    const OpscopeJob& m_job;
    Program m_program;
    std::map<const OpscopeTensor*, Operand> m_mirrors;
};

const OpscopeTensor& ownerOf(const OpscopeJob& job, const OpscopeTensor& tensor);

} // namespace opscope::vulkan
