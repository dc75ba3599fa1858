#include "tiny_model.h"

#include <array>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

namespace opscope::test {
namespace {

enum ValueType : uint32_t { Uint32 = 4, Int32 = 5, Float32 = 6, String = 8, Array = 9 };
enum TensorType : uint32_t { F32 = 0, Q8 = 8 };

template <class Value>
void put(std::string& bytes, Value value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put(std::string& bytes, const std::string& text) {
    put<uint64_t>(bytes, text.size());
    bytes += text;
}

void align(std::string& bytes) { bytes.resize((bytes.size() + 31) / 32 * 32); }

class Gguf {
public:
    template <class Value>
    void set(const std::string& key, ValueType type, const Value& value) {
        ++m_keyCount;
        put(m_keys, key);
        put(m_keys, type);
        put(m_keys, value);
    }

    template <class Value>
    void setList(const std::string& key, ValueType type, const std::vector<Value>& values) {
        set(key, Array, type);
        put<uint64_t>(m_keys, values.size());
        for (const Value& value : values) {
            put(m_keys, value);
        }
    }

    /// A vector is all ones, as a norm's weights nearly are.
    void addWeight(const std::string& name, const std::vector<uint64_t>& ne) {
        ++m_tensorCount;
        put(m_tensors, name + ".weight");
        put<uint32_t>(m_tensors, ne.size());
        uint64_t count = 1;
        for (const uint64_t size : ne) {
            put(m_tensors, size);
            count *= size;
        }
        put(m_tensors, ne.size() == 1 ? F32 : Q8);
        put<uint64_t>(m_tensors, m_data.size());
        for (uint64_t i = 0; i < count; ++i) {
            if (ne.size() == 1) {
                put(m_data, 1.0F);
                continue;
            }
            if (i % 32 == 0) {
                constexpr uint16_t twoThousandths = 0x1800;
                put(m_data, twoThousandths);
            }
            put(m_data, static_cast<int8_t>(static_cast<int>(m_random() % 255) - 127));
        }
        align(m_data);
    }

    std::string bytes() const {
        std::string file = "GGUF";
        put<uint32_t>(file, 3);
        put(file, m_tensorCount);
        put(file, m_keyCount);
        file += m_keys + m_tensors;
        align(file);
        return file + m_data;
    }

private:
    uint64_t m_keyCount = 0;
    uint64_t m_tensorCount = 0;
    std::string m_keys;
    std::string m_tensors;
    std::string m_data;
    std::mt19937 m_random{1};
};

uint64_t addVocabulary(Gguf& gguf) {
    constexpr int32_t unknown = 2;
    constexpr int32_t control = 3;
    constexpr int32_t byte = 6;
    std::vector<std::string> tokens{"<unk>", "<s>", "</s>"};
    std::vector<int32_t> kinds{unknown, control, control};
    for (int value = 0; value < 256; ++value) {
        std::array<char, 16> name{};
        std::snprintf(name.data(), name.size(), "<0x%02X>", value);
        tokens.emplace_back(name.data());
        kinds.push_back(byte);
    }
    gguf.set("tokenizer.ggml.model", String, std::string("llama"));
    gguf.setList("tokenizer.ggml.tokens", String, tokens);
    gguf.setList("tokenizer.ggml.token_type", Int32, kinds);
    return tokens.size();
}

} // namespace

std::string tinyModel(int experts) {
    constexpr uint32_t layers = 2;
    constexpr uint32_t width = 64;
    constexpr uint32_t inner = 128;
    Gguf gguf;
    gguf.set("general.architecture", String, std::string("llama"));
    for (const auto& [key, value] : {std::pair<std::string, uint32_t>{"context_length", 1024},
                                     {"embedding_length", width},
                                     {"block_count", layers},
                                     {"feed_forward_length", inner},
                                     {"attention.head_count", 2},
                                     {"attention.head_count_kv", 1},
                                     {"expert_count", experts},
                                     {"expert_used_count", experts > 0 ? 2 : 0}}) {
        gguf.set("llama." + key, Uint32, value);
    }
    gguf.set("llama.attention.layer_norm_rms_epsilon", Float32, 1e-5F);
    const uint64_t vocabulary = addVocabulary(gguf);
    gguf.addWeight("token_embd", {width, vocabulary});
    gguf.addWeight("output_norm", {width});
    gguf.addWeight("output", {width, vocabulary});
    for (uint32_t layer = 0; layer < layers; ++layer) {
        const auto block = "blk." + std::to_string(layer) + ".";
        const auto addFeedForward = [&](const std::string& name, std::vector<uint64_t> ne) {
            ne.insert(ne.end(), experts > 0 ? 1 : 0, experts);
            gguf.addWeight(block + name + (experts > 0 ? "_exps" : ""), ne);
        };
        gguf.addWeight(block + "attn_norm", {width});
        gguf.addWeight(block + "attn_q", {width, width});
        gguf.addWeight(block + "attn_k", {width, width / 2});
        gguf.addWeight(block + "attn_v", {width, width / 2});
        gguf.addWeight(block + "attn_output", {width, width});
        gguf.addWeight(block + "ffn_norm", {width});
        addFeedForward("ffn_gate", {width, inner});
        addFeedForward("ffn_up", {width, inner});
        addFeedForward("ffn_down", {inner, width});
        if (experts > 0) {
            gguf.addWeight(block + "ffn_gate_inp", {width, static_cast<uint64_t>(experts)});
        }
    }
    return gguf.bytes();
}

} // namespace opscope::test
