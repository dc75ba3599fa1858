// import_benchmark LAYOUT ROWS [OPTION...]: times `opscope import` on that many distinct rows.

#include "tests/support/program.h"

#include <array>
#include <chrono>
#include <fmt/core.h>
#include <fstream>
#include <map>
#include <sys/resource.h>

namespace {

using namespace opscope::test;

struct Layout {
    std::string head;
    std::string row; ///< {0} is a type, {1} and {2} are sizes, and {3} is a figure.
};

std::map<std::string, Layout> layouts() {
    const std::string params =
        "type_a={0},type_b=f32,m={1},n={2},k=14336,bs=[1,1],nr=[1,1],per=[0,1,2,3],k_v=0,o=1";
    return {
        {"console",
         {"Backend 1/1: CUDA0\n", "  MUL_MAT(" + params +
                                      "):      33228 runs - {3:8.2f} us/run - 117.44 MFLOP/run - "
                                      "\x1b[1;34m  3.81 TFLOPS\x1b[0m\n"}},
        {"sql",
         {"", "INSERT INTO test_backend_ops (test_time, build_commit, backend_name, op_name, "
              "op_params, test_mode, "
              "supported, passed, error_message, time_us, flops, bandwidth_gb_s, memory_kb, "
              "n_runs, device_description, "
              "backend_reg_name) VALUES ('2026-01-02T17:07:59Z', 'abc1234', 'CUDA0', 'MUL_MAT', '" +
                  params +
                  "', 'perf', '1', '1', '', '{3:.6f}', '8026052982281.850586', '0.000000', "
                  "'32328', '69012', '', '');\n"}},
        {"csv",
         {R"("backend_name","op_name","op_params","test_mode","supported","error_message","backend_reg_name")"
          "\n",
          R"("CUDA0","MUL_MAT",")" + params +
              R"(","support","1","yes","CUDA")"
              "\n"}},
        {"markdown",
         {"| model | size | params | backend | ngl | fa | test | t/s |\n|---|\n",
          "| llama 8B {0:<20} |   4.33 GiB |     8.03 B | CUDA       |  99 |  1 | pp{2} @ d{1} | "
          "{3:12.2f} ± 1.11 |\n"}},
        {"jsonl",
         {"",
          R"({{"build_commit": "abc1234", "build_number": 6865, "cpu_info": "Some CPU", "gpu_info": "Some GPU", )"
          R"("backends": "CUDA", "model_filename": "/models/a.gguf", "model_type": "llama 8B {0}", "n_batch": 2048, )"
          R"("n_ubatch": 512, "n_threads": 16, "type_k": "f16", "type_v": "f16", "n_gpu_layers": 99, "flash_attn": true, )"
          R"("n_prompt": {2}, "n_gen": 0, "n_depth": {1}, "avg_ts": {3:.6f}, "stddev_ts": 1.5, )"
          R"("samples_ns": [ 46808064, 46808164, 46808264, 46808364, 46808464 ]}})"
          "\n"}},
    };
}

void generate(const std::filesystem::path& file, const Layout& layout, size_t rows) {
    constexpr std::array types{"f16", "q4_0", "q8_0", "q4_K", "q6_K"};
    std::ofstream stream(file);
    stream << layout.head;
    for (size_t i = 0; i < rows; ++i) {
        stream << fmt::format(fmt::runtime(layout.row), types.at(i % types.size()), 1 + i / 500,
                              1 + i % 500, 10 + static_cast<double>(i % 9973) / 7);
    }
}

} // namespace

int main(int argc, char** argv) {
    const auto known = layouts();
    if (argc < 3 || !known.contains(argv[1])) {
        fmt::print(stderr,
                   "usage: import_benchmark console|sql|csv|markdown|jsonl ROWS [OPTION...]\n");
        return 2;
    }
    const TempDir folder;
    generate(folder / "rows", known.at(argv[1]), std::stoul(argv[2]));
    std::vector<std::string> arguments{"import", "rows"};
    arguments.insert(arguments.end(), argv + 3, argv + argc);

    const auto start = std::chrono::steady_clock::now();
    const Finished finished = runOpscope(folder, arguments);
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    fmt::print("{}: {} MB in {:.2f} s, with {} MB of memory; {}", argv[1],
               std::filesystem::file_size(folder / "rows") / 1'000'000, wall.count(),
               usage.ru_maxrss * 1024 / 1'000'000, finished.err);
    return finished.status;
}
