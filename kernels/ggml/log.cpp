#include "kernels/ggml/log.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <vector>

namespace opscope::ggml {
namespace {

constexpr int warningLevel = 3;
constexpr size_t startUpLines = 256;

std::mutex logMutex;
std::vector<std::string> firstLines;

void onLog(int level, const char* text, void* host) {
    const std::lock_guard lock(logMutex);
    if (level >= warningLevel) {
        std::fputs(text, stderr);
    }
    if (std::string_view(text).find("CUDA graph warmup complete") != std::string_view::npos) {
        static_cast<const OpscopeHost*>(host)->describe("cuda graphs", "in use");
    } else if (firstLines.size() < startUpLines) {
        firstLines.emplace_back(text);
    }
}

} // namespace

void captureLog(const Library& library, const OpscopeHost& host) {
    library.call("ggml_log_set", &onLog, &host);
}

// "0 = NAME (DRIVER) | uma: 0 | fp16: 1" for Vulkan; "Device 0: NAME, compute capability 9.0, VMM:
// yes" for CUDA.
std::string capabilitiesFromLog(const std::string& description) {
    const std::lock_guard lock(logMutex);
    for (const auto& line : firstLines) {
        const size_t name = line.find(description);
        if (name == std::string::npos) {
            continue;
        }
        std::string words;
        for (size_t start = line.find_first_of("|,", name + description.size());
             start != std::string::npos;) {
            const size_t end = line.find_first_of("|,", start + 1);
            auto field = line.substr(start + 1, end - start - 1);
            field.erase(field.find_last_not_of(" \n") + 1).erase(0, field.find_first_not_of(' '));
            if (const size_t colon = field.find(": "); colon != std::string::npos) {
                field.replace(colon, 2, "=");
            }
            std::ranges::replace(field, ' ', '_');
            // Free memory changes from run to run, and is no capability.
            if (!field.starts_with("VRAM")) {
                words += (words.empty() ? "" : " ") + field;
            }
            start = end;
        }
        return words;
    }
    return {};
}

} // namespace opscope::ggml
