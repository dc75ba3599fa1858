// The built-in CPU plugin with a known defect, chosen by the environment:
//   PLANTED_SLOWDOWN=PERCENT  every run takes exactly that much longer
//   PLANTED_FAULT=NAME        one of those in misbehave(), or unsupported, idle or version
//   PLANTED_OP=OP             only that op has the fault

#include "kernels/plugin/tensor_access.h"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <sched.h>
#include <string>
#include <thread>
#include <unistd.h>

namespace {

using Clock = std::chrono::steady_clock;

std::string setting(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

const OpscopePlugin* real = nullptr;
const OpscopeHost* host = nullptr;
const OpscopeJob* job = nullptr;
double slowdown = 0;
int jobs = 0;
std::string fault;

OpscopeStatus misbehave() {
    const OpscopeTensor& output = opscope::tensorsOf(*job).back();
    auto* values = static_cast<float*>(output.data);
    const size_t count = output.bytes / sizeof(float);
    if (fault == "wrong" || fault == "imprecise") {
        for (float& value : std::span(values, count)) {
            value *= fault == "wrong" ? 1.1F : 1.0002F;
        }
    } else if (fault == "overrun") {
        values[count] = 0;
    } else if (fault == "abort" || (fault == "damage" && jobs > 1)) {
        std::fputs("planted assertion failed\n", stderr);
        std::abort();
    } else if (fault == "killed") {
        std::raise(SIGKILL);
    } else if (fault == "exit") {
        _exit(0);
    } else if (fault == "hang") {
        std::this_thread::sleep_for(std::chrono::hours(1));
    } else if (fault == "error") {
        host->explain("planted device error");
        return OPSCOPE_FAILED;
    } else if (fault == "report-cpus") {
        cpu_set_t cpus;
        sched_getaffinity(0, sizeof cpus, &cpus);
        host->describe("allowed cpus", std::to_string(CPU_COUNT(&cpus)).c_str());
    }
    return OPSCOPE_OK;
}

OpscopeStatus prepare(void* device, const OpscopeJob* given, void** prepared) {
    job = given;
    ++jobs;
    const auto op = setting("PLANTED_OP");
    fault = op.empty() || op == opscope::tensorsOf(*job).back().op ? setting("PLANTED_FAULT") : "";
    if (fault == "unsupported") {
        host->explain("planted refusal");
        return OPSCOPE_UNSUPPORTED;
    }
    return real->prepare(device, given, prepared);
}

OpscopeStatus run(void* prepared, int32_t firstCopy, int32_t repetitions) {
    if (fault == "idle") {
        return OPSCOPE_OK;
    }
    const auto start = Clock::now();
    const auto status = real->run(prepared, firstCopy, repetitions);
    const auto end = start + (Clock::now() - start) * (1 + slowdown);
    while (Clock::now() < end) {
    }
    return fault.empty() || status != OPSCOPE_OK ? status : misbehave();
}

} // namespace

const OpscopePlugin* opscopePlugin() {
    const auto builtin = std::filesystem::read_symlink("/proc/self/exe").replace_filename("cpu.so");
    real = reinterpret_cast<decltype(&opscopePlugin)>(
        dlsym(dlopen(builtin.c_str(), RTLD_NOW), "opscopePlugin"))();
    slowdown = std::strtod(setting("PLANTED_SLOWDOWN").c_str(), nullptr) / 100;
    static OpscopePlugin plugin = *real;
    plugin.open = [](const OpscopeHost* given, const OpscopeOpen* request, OpscopeDevice* device) {
        host = given;
        return real->open(given, request, device);
    };
    plugin.prepare = prepare;
    plugin.run = run;
    plugin.abiVersion += setting("PLANTED_FAULT") == "version" ? 1 : 0;
    return &plugin;
}
