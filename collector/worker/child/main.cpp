// opscope-worker: loads one plugin and does what the collector asks.

#include "collector/worker/child/job.h"
#include "collector/worker/child/pinning.h"
#include "collector/worker/clock.h"
#include "collector/worker/shared_memory.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

namespace opscope {
namespace {

constexpr size_t longestText = 4000;

Reply reply;

const OpscopeHost host{
    .explain =
        [](const char* reason) { reply.reason.assign(reason, strnlen(reason, longestText)); },
    .describe =
        [](const char* key, const char* value) {
            reply.facts[key].assign(value, strnlen(value, longestText));
        }};

class Server {
public:
    OpscopeStatus operator()(const OpenRequest& request) {
        m_pinning.emplace(request.cpus, request.threads);
        void* library = dlopen(request.plugin.c_str(), RTLD_NOW);
        if (library == nullptr) {
            return refuse(std::string(dlerror()) + "; name a plugin, or a ggml build's folder");
        }
        auto* entry = reinterpret_cast<decltype(&opscopePlugin)>(dlsym(library, "opscopePlugin"));
        if (entry == nullptr) {
            return refuse("it exports no opscopePlugin(); name a plugin, or a ggml build's folder");
        }
        m_plugin = entry();
        if (m_plugin->abiVersion != OPSCOPE_ABI_VERSION) {
            return refuse("it has plugin interface " + std::to_string(m_plugin->abiVersion) +
                          "; rebuild it with this version's opscope_plugin.h");
        }
        const OpscopeOpen open{request.build.c_str(), request.backend.c_str(), request.threads};
        const auto status = m_plugin->open(&host, &open, &m_device);
        reply.isCpu = m_device.isCpu != 0;
        reply.cacheBytes = m_device.cacheBytes;
        return status;
    }

    OpscopeStatus operator()(PrepareRequest& request) {
        m_pinning->release();
        m_isPinned = m_device.isCpu == 0;
        m_job.emplace(std::move(request), m_inputs.bytes(), m_scratch.bytes());
        const auto status = m_plugin->prepare(m_device.handle, &m_job->get(), &m_prepared);
        if (status == OPSCOPE_OK) {
            m_job->touchMemory();
            listVariants();
        }
        return status;
    }

    OpscopeStatus operator()(const RunRequest& request) {
        for (const auto& batch : request.batches) {
            if (!m_isPinned) {
                m_pinning->watch();
            }
            if (const auto status = time(batch); status != OPSCOPE_OK) {
                return status;
            }
            if (!m_isPinned) {
                m_pinning->pinBusyThreads();
                m_isPinned = true;
            }
        }
        if (request.inspect && m_plugin->inspect != nullptr) {
            const Batch& last = request.batches.back();
            if (const auto status = m_plugin->inspect(m_prepared, last.firstCopy, last.repetitions);
                status != OPSCOPE_OK) {
                return status;
            }
        }
        const bool readsBack = request.readBack && m_plugin->readBack != nullptr;
        return readsBack ? m_plugin->readBack(m_prepared) : OPSCOPE_OK;
    }

    OpscopeStatus operator()(const ReleaseRequest&) {
        m_plugin->release(m_prepared);
        return OPSCOPE_OK;
    }

private:
    static OpscopeStatus refuse(const std::string& reason) {
        reply.reason = reason;
        return OPSCOPE_BAD_BUILD;
    }

    void listVariants() const {
        if (m_plugin->variants == nullptr || *m_job->get().variant != '\0') {
            return;
        }
        for (auto name = m_plugin->variants(m_prepared); name != nullptr && *name != nullptr;
             ++name) {
            reply.variants.emplace_back(*name);
        }
    }

    OpscopeStatus time(const Batch& batch) const {
        if (m_plugin->stage != nullptr) {
            if (const auto status = m_plugin->stage(m_prepared, batch.firstCopy, batch.repetitions);
                status != OPSCOPE_OK) {
                return status;
            }
        }
        const int64_t start = nowNs();
        const auto status = m_plugin->run(m_prepared, batch.firstCopy, batch.repetitions);
        const int64_t end = nowNs();
        reply.batchTimesUs.push_back(static_cast<double>(end - start) / 1e3);
        reply.batchStartsNs.push_back(start);
        return status;
    }

    SharedMemory m_inputs{inputsDescriptor, false};
    SharedMemory m_scratch{scratchDescriptor, true};
    const OpscopePlugin* m_plugin = nullptr;
    OpscopeDevice m_device{};
    std::optional<Pinning> m_pinning;
    bool m_isPinned = false;
    std::optional<Job> m_job;
    void* m_prepared = nullptr;
};

void becomeExpendable() {
    // A crash is an ordinary result here, and a core dump of the weights takes minutes.
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    for (const int descriptor : {channelDescriptor, inputsDescriptor, scratchDescriptor}) {
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
}

} // namespace
} // namespace opscope

int main(int argc, char** argv) {
    using namespace opscope;
    // SIGKILL also ends a frozen process. The parent may have died before this line.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (argc != 2 || std::to_string(getppid()) != argv[1]) {
        std::fputs("opscope-worker is started by opscope\n", stderr);
        return 2;
    }
    becomeExpendable();
    // Keeping freed memory saves faulting in a new ring of weights for every case.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    Server server;
    while (auto request = receiveRequest(channelDescriptor)) {
        reply = {};
        reply.status = std::visit(server, *request);
        sendMessage(channelDescriptor, reply);
    }
    // The plugin's threads are still running, so its destructors must not.
    _exit(0);
}
