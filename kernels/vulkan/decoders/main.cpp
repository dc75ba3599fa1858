// opscope-write-decoder FORMAT FILE: run by the build, once for each block format.

#include "kernels/vulkan/decoders/decoder.h"

#include <fstream>
#include <iostream>

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: opscope-write-decoder FORMAT FILE\n";
        return 2;
    }
    std::ofstream file(argv[2]);
    file << opscope::vulkan::decoderOf(argv[1]).glsl << std::flush;
    return file ? 0 : 1;
}
