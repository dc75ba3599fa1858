// Finds and describes every loop of the libraries named, where a profile does so only for the
// functions that were sampled.

#include "collector/binary/listing.h"
#include "collector/binary/loop_metrics.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

int main(int argc, char** argv) {
    using namespace opscope;
    for (const char* file : std::span(argv, argc).subspan(1)) {
        const auto start = std::chrono::steady_clock::now();
        const Module module(file);
        size_t instructions = 0;
        size_t loops = 0;
        size_t unknownJumps = 0;
        for (const Function& function : module.functions()) {
            const FunctionCode code = analyseFunction(module, function);
            instructions += code.instructions.size();
            unknownJumps += code.hasUnknownJumps ? 1 : 0;
            for (int index = 0; index < std::ssize(code.loops); ++index, ++loops) {
                const auto own = code.ownInstructions(index);
                Loop loop;
                describeBody(module, code, traceLoop(code, index, own), loop);
                describeSource(module, code, own, {}, loop);
            }
        }
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::printf("%s: %zu functions (%zu with a jump that is no table), %zu instructions, %zu "
                    "loops in %.3f s\n",
                    file, module.functions().size(), unknownJumps, instructions, loops,
                    elapsed.count());
    }
}
