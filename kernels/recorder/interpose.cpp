// Stands in front of ggml's functions that compute a graph, and notes each graph before it runs.
//
//   OPSCOPE_RECORDING=FILE    where the lines of graph_text.h are appended
//   OPSCOPE_SKIP_COMPUTE=1    graphs are noted, and not computed

#include "kernels/recorder/graph_text.h"

#include <chrono>
#include <fcntl.h>
#include <link.h>
#include <mutex>
#include <optional>
#include <unistd.h>

namespace opscope::recorder {
namespace {

using Compute = int (*)(void* runner, ggml::Graph* graph);
using Clock = std::chrono::steady_clock;

const char* fileOf(const void* function) {
    Dl_info info{};
    return dladdr(function, &info) != 0 ? info.dli_fname : "";
}

/// RTLD_NEXT misses a ggml that was loaded privately, as language bindings do.
Compute originalOf(const char* name) {
    void* found = dlsym(RTLD_NEXT, name);
    const auto* ourselves = fileOf(reinterpret_cast<void*>(&originalOf));
    for (const link_map* loaded = _r_debug.r_map; found == nullptr && loaded != nullptr;
         loaded = loaded->l_next) {
        if (void* library = dlopen(loaded->l_name, RTLD_LAZY | RTLD_NOLOAD)) {
            void* candidate = dlsym(library, name);
            found = candidate != nullptr && fileOf(candidate) != ourselves ? candidate : nullptr;
        }
    }
    return reinterpret_cast<Compute>(found);
}

class Recording {
public:
    /// No failure here may disturb the program.
    void note(Compute original, ggml::Graph* graph, std::chrono::nanoseconds gap) noexcept {
        const std::lock_guard lock(m_mutex);
        if (m_file < 0) {
            return;
        }
        try {
            if (!m_text) {
                const char* library = fileOf(reinterpret_cast<void*>(original));
                append("library\t" + std::filesystem::canonical(library).string() + "\n");
                m_text.emplace(library);
            }
            append("gap\t" + std::to_string(gap.count()) + "\n" + m_text->linesOf(graph));
        } catch (const std::exception& error) {
            append(std::string("problem\t") + error.what() + "\n");
            m_file = -1;
        }
    }

private:
    static int openFile() {
        const char* file = std::getenv("OPSCOPE_RECORDING");
        return file == nullptr ? -1 : open(file, O_WRONLY | O_APPEND | O_CLOEXEC);
    }

    /// One write for each graph: processes do not interleave, and one that is killed loses nothing.
    void append(const std::string& lines) {
        if (write(m_file, lines.data(), lines.size()) != std::ssize(lines)) {
            m_file = -1;
        }
    }

    std::mutex m_mutex;
    int m_file = openFile();
    std::optional<GraphText> m_text;
};

int noteAndCompute(Compute original, void* runner, ggml::Graph* graph) {
    // Never destroyed, since threads may compute while the program exits.
    static auto* const recording = new Recording;
    static const bool skipsCompute = std::getenv("OPSCOPE_SKIP_COMPUTE") != nullptr;
    // These functions call one another.
    thread_local bool isWithin = false;
    thread_local auto lastReturn = Clock::now();
    if (isWithin) {
        return original(runner, graph);
    }
    recording->note(original, graph, Clock::now() - lastReturn);
    struct Within {
        Within() { isWithin = true; }
        ~Within() {
            isWithin = false;
            lastReturn = Clock::now();
        }
    } const within;
    return skipsCompute ? 0 : original(runner, graph);
}

} // namespace
} // namespace opscope::recorder

#define OPSCOPE_INTERPOSE(function)                                                                \
    extern "C" __attribute__((visibility("default"))) int function(void* runner,                   \
                                                                   opscope::ggml::Graph* graph) {  \
        static const auto original = opscope::recorder::originalOf(#function);                     \
        return opscope::recorder::noteAndCompute(original, runner, graph);                         \
    }

OPSCOPE_INTERPOSE(ggml_backend_sched_graph_compute)
OPSCOPE_INTERPOSE(ggml_backend_sched_graph_compute_async)
OPSCOPE_INTERPOSE(ggml_backend_graph_compute)
