#include "kernels/reference/parallel.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace opscope::reference {

void inParallel(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body) {
    constexpr int64_t valuesWorthAThread = 1 << 20;
    static const int64_t cpus = std::thread::hardware_concurrency();
    const int64_t parts =
        std::max<int64_t>(1, std::min({cpus, count, count * cost / valuesWorthAThread}));
    std::vector<std::future<void>> others;
    for (int64_t part = 1; part < parts; ++part) {
        others.push_back(std::async(std::launch::async, std::cref(body), count * part / parts,
                                    count * (part + 1) / parts));
    }
    body(0, count / parts);
    for (auto& other : others) {
        other.get();
    }
}

} // namespace opscope::reference
