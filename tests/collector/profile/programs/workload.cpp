// A program whose work is known. Usage: workload MODE THREADS MILLIONS [LIBRARY]
// MILLIONS sets the size: that many multiply-adds in a unit of work.

#include <barrier>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

// A weak function may be replaced, so the compiler neither merges nor specialises it.
#define KERNEL extern "C" [[gnu::noinline, gnu::weak]]

namespace {

constexpr long million = 1'000'000;
constexpr int width = 1000;

/// Two FLOP a step, each of which waits for the last.
[[gnu::always_inline]] inline double chain(long steps) {
    double value = 1;
    for (long i = 0; i < steps; ++i) {
        value = value * 0.999999 + 0.25;
    }
    return value;
}

} // namespace

KERNEL double serialPart(long steps) { return chain(steps); }
KERNEL double evenPart(long steps) { return chain(steps); }
KERNEL double unevenPart(long steps) { return chain(steps); }

KERNEL void axpy(float* __restrict y, const float* __restrict x, int count, long passes) {
    for (long pass = 0; pass < passes; ++pass) {
        for (int i = 0; i < count; ++i) {
            y[i] += 0.5F * x[i];
        }
        asm volatile("" ::: "memory");
    }
}

KERNEL int integerDot(const signed char* a, const signed char* b, int count) {
    int sum = 0;
    for (int i = 0; i < count; ++i) {
        sum += a[i] * b[i];
        asm("" : "+r"(sum)); // Keeps it scalar.
    }
    return sum;
}

KERNEL double mayThrow(long step, double value) {
    if (step % 100'000 == 99'999) {
        throw std::runtime_error("planted");
    }
    return value * 0.5;
}

/// A jump table, calls and exceptions. Each step has two FLOP, one of them in mayThrow().
KERNEL double branchy(long steps) {
    double value = 1;
    for (long step = 0; step < steps; ++step) {
        // clang-format off
        switch (step % 6) {
        case 0: value += 3; break;
        case 1: value *= 1.5; break;
        case 2: value -= 0.25; break;
        case 3: value /= 1.25; break;
        case 4: value = 7 - value; break;
        default: value *= value; break;
        }
        // clang-format on
        try {
            value = mayThrow(step, value);
        } catch (const std::runtime_error&) {
            value = 1;
        }
    }
    return value;
}

namespace {

template <class Body>
double onThreads(int threads, Body body) {
    std::vector<double> results(threads);
    std::vector<std::jthread> team;
    for (int thread = 1; thread < threads; ++thread) {
        team.emplace_back([&, thread] { results[thread] = body(thread); });
    }
    results[0] = body(0);
    team.clear();
    return results.front() + results.back();
}

/// axpy does 16 units, and each of the other kernels one.
double known(int threads, long unit) {
    return onThreads(threads, [=](int) {
        const long share = unit / threads;
        std::vector<float> x(width, 1e-3F);
        std::vector<float> y(width);
        const std::vector<signed char> bytes(width, 3);
        axpy(y.data(), x.data(), width, 16 * share / width);
        double sum = y[7] + evenPart(share) + branchy(share);
        for (long pass = 0; pass < share / width; ++pass) {
            sum += integerDot(bytes.data(), bytes.data(), width);
        }
        return sum;
    });
}

/// One unit is serial, two are shared evenly, and of two more the first thread has three shares.
double planted(int threads, long unit) {
    constexpr int steps = 4;
    std::barrier barrier(threads);
    return onThreads(threads, [&](int thread) {
        double sum = 0;
        for (int step = 0; step < steps; ++step) {
            sum += thread == 0 ? serialPart(unit / steps) : 0;
            barrier.arrive_and_wait();
            sum += evenPart(2 * unit / steps / threads);
            barrier.arrive_and_wait();
            sum += unevenPart(2 * unit / steps * (thread == 0 ? 3 : 1) / (threads + 2));
            barrier.arrive_and_wait();
        }
        return sum;
    });
}

double late(int threads, long unit, const char* library) {
    const double start = serialPart(unit);
    auto* kernel = reinterpret_cast<double (*)(long)>(dlsym(dlopen(library, RTLD_NOW), "latePart"));
    return start + onThreads(threads, [=](int) { return kernel(unit); });
}

double run(const std::string& mode, int threads, long unit, char** arguments) {
    if (mode == "known") {
        return known(threads, unit);
    }
    if (mode == "planted") {
        return planted(threads, unit);
    }
    if (mode == "late") {
        return late(threads, unit, arguments[4]);
    }
    double sum = serialPart(unit);
    if (mode == "crash") {
        const rlimit noCore{};
        setrlimit(RLIMIT_CORE, &noCore);
        std::raise(SIGSEGV);
    } else if (mode == "exec") {
        execl(arguments[0], arguments[0], "known", arguments[2], arguments[3], nullptr);
    } else if (mode == "fork" && fork() == 0) {
        sum += evenPart(unit); // Outlives its parent.
    } else if (mode == "forever") {
        std::signal(SIGTERM, SIG_IGN);
        close(creat("started", 0600));
        while (evenPart(unit) > 0) {
        }
    }
    return sum;
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 4) {
        return 2;
    }
    std::printf("result %a\n",
                run(argv[1], std::atoi(argv[2]), std::atol(argv[3]) * million, argv));
}
