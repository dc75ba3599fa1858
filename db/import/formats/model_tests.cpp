#include "db/import/formats/model_tests.h"

#include "db/analysis/matching.h"
#include "db/import/formats/ggml_names.h"
#include "db/import/run_builder.h"
#include "db/import/text/cleaning.h"

#include <algorithm>
#include <array>
#include <re2/re2.h>

namespace opscope {
namespace {

struct Setting {
    std::string_view names;    ///< The first is its key in a case.
    std::string_view defaults; ///< Several where the default has changed.
    bool isNumber = true;
};

constexpr auto settings = std::to_array<Setting>({
    {"ngl n_gpu_layers gpu_layers", "99 999 -1"},
    {"n_cpu_moe ncmoe", "0"},
    {"n_batch batch_size", "2048"},
    {"n_ubatch microbatch_size", "512"},
    {"type_k k_type", "f16", false},
    {"type_v v_type", "f16", false},
    {"fa flash_attn flashattention", "0 -1"},
    {"sm split_mode", "layer", false},
    {"main_gpu", "0"},
    {"nkvo no_kv_offload", "0"},
    {"dev devices", "auto", false},
    {"ts tensor_split", "0", false},
    {"ot tensor_buft_overrides tensor_overrides", "none", false},
    {"mmap use_mmap", "1"},
    {"dio use_direct_io", "0"},
    {"lm load_mode", "mmap auto", false},
    {"embd embeddings", "0"},
    {"nopo no_op_offload", "0"},
    {"noh no_host", "0"},
    {"fitt fit_target", "0"},
    {"fitc fit_min_ctx", "0"},
    {"cpu_mask", "0x0", false},
    {"cpu_strict", "0"},
    {"poll", "50"},
    {"f16_kv", "1"},
    {"mul_mat_q", "1"},
    {"low_vram", "0"},
    {"is_pp_shared", "0"},
    {"is_tg_separate", "0"},
});

std::string valueOf(const Setting& setting, const Field& field) {
    if (!setting.isNumber) {
        static const RE2 zero(R"(0([.,]0*)?([eE][-+]?\d+)?)");
        const bool isZero = field.text.starts_with('0') && RE2::FullMatch(field.text, zero);
        return isZero ? "0" : field.string();
    }
    if (!field.text.empty() && !hasDigit(field.text)) {
        const std::string word = lowerCase(field.text);
        if (isAmong(word, "auto on off")) {
            return word == "auto" ? "-1" : word == "on" ? "1" : "0";
        }
        const auto flag = field.flag();
        return !flag ? "" : *flag ? "1" : "0";
    }
    const auto count = field.count();
    return count ? std::to_string(*count) : "";
}

Field firstOf(const Row& row, std::string_view name, std::string_view otherName) {
    return row[row.columns.has(name) ? name : otherName];
}

std::string backendOf(const Row& row) {
    if (!row.columns.has("cuda", "metal")) {
        return canonicalBackend(firstOf(row, "backend", "backends").string());
    }
    // Until late 2024 each backend had a column.
    for (const auto* name : {"CUDA", "Vulkan", "Kompute", "OpenCL", "Metal", "SYCL", "BLAS"}) {
        if (row[lowerCase(name)].flag() == true) {
            return canonicalBackend(name);
        }
    }
    return "cpu";
}

struct Test {
    int prompt = 0;
    int generated = 0;
    int depth = 0;
};

Test testOf(const Row& row) {
    static const RE2 spelled(R"((?:pp ?(\d{1,9}))?\+?(?:tg ?(\d{1,9}))? ?(?:@ ?d(\d{1,9}))?)");
    if (row.columns.has("n_prompt")) {
        const auto countOf = [&](std::string_view name) {
            const auto count = row[name].count();
            if (count.value_or(-1) < 0) {
                row[name].refuse("a count");
            }
            return *count;
        };
        return {countOf("n_prompt"), countOf("n_gen"), row["n_depth"].count().value_or(0)};
    }
    std::array<std::string, 3> parts;
    if (!RE2::FullMatch(row["test"].text, spelled, parts.data(), &parts[1], &parts[2])) {
        row["test"].refuse("like pp512 or tg128");
    }
    return {std::stoi("0" + parts[0]), std::stoi("0" + parts[1]), std::stoi("0" + parts[2])};
}

} // namespace

ModelSettings::ModelSettings(const Columns& columns) {
    for (size_t setting = 0; setting < settings.size(); ++setting) {
        for (size_t column = 0; column < columns.size(); ++column) {
            if (isAmong(columns.name(column), settings[setting].names)) {
                m_columnsBySetting.emplace_back(setting, column);
                break;
            }
        }
    }
}

bool ModelSettings::isSetting(std::string_view columnName) {
    return std::ranges::any_of(
        settings, [&](const Setting& setting) { return isAmong(columnName, setting.names); });
}

void ModelSettings::addTo(Case& test, const Row& row, std::string_view backend) const {
    for (const auto& [index, column] : m_columnsBySetting) {
        const Setting& setting = settings[index];
        if (row.cells[column] == setting.defaults) {
            continue;
        }
        const auto key = setting.names.substr(0, setting.names.find(' '));
        const std::string value = valueOf(setting, row.at(column));
        const bool hasNoEffect = key == "ngl" && backend == "cpu";
        if (!value.empty() && !isAmong(value, setting.defaults) && !hasNoEffect) {
            addParam(test, key, value);
        }
    }
}

Result ModelSettings::resultOf(const Row& row) const {
    const auto [prompt, generated, depth] = testOf(row);
    if (prompt == 0 && generated == 0) {
        throw BadRow("it names no test");
    }
    Case test;
    test.op = prompt > 0 ? "pp" + std::to_string(prompt) : "";
    if (generated > 0) {
        test.op += (prompt > 0 ? "_tg" : "tg") + std::to_string(generated);
    }
    std::string model = firstOf(row, "model", "model_type").string();
    // Builds from 2023 call the same file "mostly Q4_0".
    if (const size_t word = model.find(" mostly "); word != std::string::npos) {
        model.erase(word, std::string_view(" mostly").size());
    }
    if (!model.empty()) {
        addParam(test, "model", model);
    }
    if (depth > 0) {
        addParam(test, "depth", std::to_string(depth));
    }
    Result result{.key = {{}, backendOf(row), firstOf(row, "threads", "n_threads").count()},
                  .tokens = static_cast<double>(prompt) + generated};
    addTo(test, row, result.key.backend);
    addFact(result.facts, modelSizeFact, firstOf(row, "size", "model_size").text);
    result.key.caseText = test.text();
    return result;
}

void setTokenRate(Result& result, double tokensPerSecond) {
    result.timeUs = *result.tokens / tokensPerSecond * 1e6;
}

} // namespace opscope
