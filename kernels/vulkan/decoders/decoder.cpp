#include "kernels/vulkan/decoders/decoder.h"

#include "kernels/quant/formats.h"
#include "kernels/vulkan/decoders/printer.h"
#include "kernels/vulkan/decoders/symbolic_block.h"

#include <algorithm>
#include <map>
#include <stdexcept>

namespace opscope::vulkan {
namespace {

using std::to_string;

/// The fields of the shaders' struct Chunk, each with its value.
using ChunkFields = std::vector<std::pair<std::string, ExpressionPointer>>;

template <class F>
ChunkFields fieldsOf(SymbolicBlock block, int chunk) {
    ChunkFields fields;
    for (int octet = 0; octet < 4; ++octet) {
        for (const Word& codes : quant::octetCodes<F>(block, 4 * chunk + octet)) {
            fields.emplace_back("codes[" + to_string(fields.size()) + "]", codes.node);
        }
    }
    constexpr int groups = chunkValues / F::groupValues;
    for (int i = 0; i < groups; ++i) {
        const int group = chunk * groups + i;
        fields.emplace_back("scales[" + to_string(i) + "]",
                            bothWays([&] { return F::scale(block, group); }).node);
        if constexpr (F::hasOffset) {
            fields.emplace_back("offsets[" + to_string(i) + "]",
                                bothWays([&] { return F::offset(block, group); }).node);
        }
    }
    return fields;
}

/// A function that sets `words[i]` to `source` for each word of the chunk, with $ as its index.
std::string selectionOf(const std::string& head, const std::string& source, const Printer& printer,
                        size_t chunkWords) {
    std::vector<std::string> cases;
    for (const std::vector<int>& words : printer.words()) {
        std::string& text = cases.emplace_back();
        for (size_t i = 0; i < chunkWords; ++i) {
            const std::string index = to_string(words[std::min(i, words.size() - 1)]);
            text += "    words[" + to_string(i) +
                    "] = " + std::string(source).replace(source.find('$'), 1, index) + ";\n";
        }
    }
    return head + " {\n" + switchOf(cases) + "}\n";
}

/// Also collects the decoder's tables.
void writeGlsl(Decoder& decoder, const std::vector<ChunkFields>& chunks,
               std::map<std::string, size_t> constants) {
    Printer printer(chunks.size());
    std::string assignments;
    for (size_t field = 0; field < chunks.front().size(); ++field) {
        std::vector<const Expression*> byChunk(chunks.size());
        std::ranges::transform(chunks, byChunk.begin(),
                               [&](auto& fields) { return fields[field].second; });
        assignments +=
            "    decoded." + chunks.front()[field].first + " = " + printer.valueOf(byChunk) + ";\n";
    }
    decoder.tables = printer.tables();
    const size_t chunkWords = std::ranges::max(printer.words(), {}, std::ranges::size).size();
    constants.insert({{"UNIT_CHUNKS", decoder.unitChunks},
                      {"UNIT_BYTES", decoder.unitBytes},
                      {"UNIT_WORDS", decoder.unitWords},
                      {"SKEW", decoder.skew},
                      {"INTERLEAVE", decoder.interleave},
                      {"CHUNK_WORDS", chunkWords},
                      {"TABLE_WORDS", decoder.tables.size()}});
    std::string& glsl = decoder.glsl;
    for (const auto& [name, value] : constants) {
        glsl += "const uint " + name + " = " + to_string(value) + "u;\n";
    }
    glsl += "#include \"blocks.glsl\"\n";
    glsl +=
        selectionOf("void listChunk(uint chunk, out ChunkWords words)", "$u", printer, chunkWords);
    glsl += selectionOf("void pickChunk(UnitWords unit, uint chunk, out ChunkWords words)",
                        "unit[$]", printer, chunkWords);
    glsl += "void decodeChunk(ChunkWords words, uint chunk, out Chunk decoded) {\n" +
            printer.statements() + assignments + "}\n";
}

template <class F>
Decoder makeDecoder() {
    // An invocation holds a unit in registers, and units of few words would waste part of the last.
    constexpr int unitValues = F::values <= 128 && 128 / F::values * F::bytes >= 64 ? 128 : 256;
    constexpr int blocks = unitValues / F::values;
    constexpr int skew = blocks == 1 ? (4 - F::headBytes) % 4 : 0;
    Decoder decoder{.unitChunks = unitValues / chunkValues,
                    .unitBytes = blocks * F::bytes,
                    .skew = skew,
                    .unitWords = (skew + blocks * F::bytes + 3) / 4,
                    .interleave = F::interleave};
    std::vector<ChunkFields> chunks;
    for (int block = 0; block < blocks; ++block) {
        for (int chunk = 0; chunk < F::values / int{chunkValues}; ++chunk) {
            chunks.push_back(fieldsOf<F>({skew + block * F::bytes}, chunk));
        }
    }
    writeGlsl(decoder, chunks,
              {{"ZERO", F::zero},
               {"HAS_OFFSET", F::hasOffset},
               {"CHUNK_GROUPS", chunkValues / F::groupValues}});
    return decoder;
}

template <class... Formats>
std::map<std::string_view, Decoder (*)()> makersOf(quant::FormatList<Formats...> /*list*/) {
    return {{Formats::name, makeDecoder<Formats>}...};
}

} // namespace

const Decoder& decoderOf(const std::string& format) {
    static const auto makers = makersOf(quant::AllFormats{});
    static std::map<std::string, Decoder> made;
    if (!makers.contains(format)) {
        throw std::invalid_argument(format + " is no block format");
    }
    if (!made.contains(format)) {
        made.emplace(format, makers.at(format)());
    }
    return made.at(format);
}

} // namespace opscope::vulkan
