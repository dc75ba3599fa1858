// What ggml's Vulkan backend prints with GGML_VK_PERF_LOGGER: one block of rows for each graph.

#include "db/import/formats/ggml_names.h"
#include "db/import/reader.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/syntax.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace opscope {
namespace {

/// Only a product with a type is described well enough to be a case of the catalogue.
std::optional<Case> productNamed(std::string_view name) {
    static const RE2 product(
        R"((?:(\w+) )?MUL_MAT(_ID)?(?:_VEC)? ([a-z]\w*) m=(\d+) n=(\d+) k=(\d+))"
        R"((?: n_expert=(\d+))?(?: batch=(\d+))?)");
    std::string fusion;
    std::string byId;
    std::string type;
    std::string m;
    std::string n;
    std::string k;
    std::string experts;
    std::string batch;
    if (!contains(name, "MUL_MAT") ||
        !RE2::FullMatch(name, product, &fusion, &byId, &type, &m, &n, &k, &experts, &batch) ||
        byId.empty() != experts.empty()) {
        return std::nullopt;
    }
    batch = batch.empty() ? "1" : batch;
    // For MUL_MAT_ID the logger's n is the experts used, and its batch the tokens.
    const auto shape = byId.empty() ? fmt::format("n={},bs=[{},1]", n, batch)
                                    : fmt::format("n_mats={},n_used={},n={}", experts, n, batch);
    return readCase(fmt::format("MUL_MAT{}(type_a={},type_b=f32,m={},k={},{}{}{})", byId, type, m,
                                k, shape, fusion.empty() ? "" : ",fused=", fusion));
}

class VulkanLoggerReader final : public Reader {
public:
    using Reader::Reader;

    bool readLine(std::string_view line, size_t /*number*/) override {
        line = trimmed(line);
        if (line.ends_with("Vulkan Timings:")) {
            ++m_block;
            m_isInBlock = true;
            return true;
        }
        if (line.starts_with("Total time:") || line.starts_with("----")) {
            m_isInBlock = false;
            return false;
        }
        return isUpper(line.front()) && readTiming(line);
    }

    void endSection() override {
        m_block = 0;
        m_isInBlock = false;
    }

private:
    bool readTiming(std::string_view line) {
        // Builds that print "ms" mean microseconds too.
        static const RE2 figures(R"((\d+) x (\S+) [um]s\b[^(]*(?:\((\S+) GFLOPS)?.*)");
        static const RE2 rowStart(R"([A-Z][A-Z\d_]+(?:: \d+.*|:| .*=\d.*|.*\(\d+,\d.*))");
        const size_t colon = line.rfind(": ");
        std::string calls;
        std::string mean;
        std::string rate;
        if (colon == std::string_view::npos ||
            !RE2::FullMatch(line.substr(colon + 2), figures, &calls, &mean, &rate)) {
            if (m_isInBlock && RE2::FullMatch(line, rowStart)) {
                throw BadRow("the row is cut off");
            }
            return false;
        }
        const auto name = line.substr(0, colon);
        Result result{.key = {std::string(name), "vulkan"}};
        result.timeUs = Field{"the time", mean}.positive();
        result.calls = Field{"the count", calls}.positive();
        if (const auto gflops = readReal(rate); gflops > 0) {
            result.flop = *gflops * *result.timeUs * 1e3;
        }
        if (const auto product = productNamed(name)) {
            result.key.caseText = product->text();
            setKnownWork(result, *product);
        }
        if (m_block > 0) {
            result.facts["graph"] = std::to_string(m_block);
        }
        m_runs.add("Vulkan perf logger", {}, std::move(result));
        return true;
    }

    size_t m_block = 0;
    bool m_isInBlock = false;
};

} // namespace

std::unique_ptr<Reader> makeVulkanLoggerReader(RunBuilder& runs) {
    return std::make_unique<VulkanLoggerReader>(runs);
}

} // namespace opscope
