#include "collector/model/recording.h"
#include "kernels/cases/error.h"
#include "kernels/reference/inputs.h"

#include <cmath>
#include <gmock/gmock.h>

namespace opscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string product(int columns) {
    const auto n = std::to_string(columns);
    return "MUL_MAT(type=f32,ne=[8," + n + ",1,1],op_params=[],sources=f32[8,8,1,1],f32[8," + n +
           ",1,1])";
}

std::string graph(const std::string& id, int tokens, int outputs) {
    return "graph\t" + id + "\nnode\t-1\tQcur-0\tblk.0.attn_q.weight\t" + product(tokens) +
           "\nnode\t0\tkq_soft_max-0\t\tSOFT_MAX(ne=[32," + std::to_string(tokens) +
           "],sources=f32[32,1,1,1])" + "\nnode\t-1\tresult_output\ttoken_embd.weight\t" +
           product(outputs) + "\n";
}

TEST(Recording, AServersGraphsFallIntoPhases) {
    const auto recording = readRecording(
        graph("warm", 2, 1) + "run\twarm\t0\n" + graph("long", 30, 1) + "run\tlong\t0\n" +
        graph("short", 10, 1) + "run\tshort\t30\n" + graph("one", 1, 1) + "run\tone\t40\n" +
        graph("one", 1, 1) + "run\tone\t50\nrun\tone\t-1\n" + graph("users", 5, 5) +
        "run\tusers\t9\nrun\tus");
    EXPECT_THAT(recording.graphs, ElementsAre(2, 4));
    EXPECT_THAT(recording.workload.tokens, ElementsAre(20, 2));
    const auto& calls = recording.workload.calls;
    ASSERT_EQ(calls.size(), 11U);
    EXPECT_EQ(calls[2], (Call{PromptPhase, "output", 1, parseCase(product(1))}));
    EXPECT_EQ(calls[5], (Call{GenerationPhase, "attn_q", 0.75, parseCase(product(1))}));
    EXPECT_EQ(*calls[6].opCase.find("past"), "45");
    EXPECT_EQ(parseWorkload(spellWorkload(recording.workload, "a\ncomment"), ""),
              recording.workload);
    EXPECT_THROW(readRecording("problem\tno\n"), MeasureError);
}

TEST(Recording, RolesLeaveOutLayersAndCopies) {
    EXPECT_EQ(roleOf("MUL_MAT", "ffn_out-3", "CUDA0#blk.3.ffn_down.weight#0"), "ffn_down");
    EXPECT_EQ(roleOf("ROPE", "Qcur-12", "rope_freqs.weight"), "Qcur");
    EXPECT_EQ(roleOf("SET_ROWS", "cache_k_l11 (view)", ""), "cache_k");
    EXPECT_EQ(roleOf("FLASH_ATTN_EXT", "__fattn__-0", ""), "fattn");
    EXPECT_EQ(roleOf("ADD", "node_17", ""), "-");
}

TEST(Recording, ADamagedSuiteNamesItsLine) {
    const auto refused = [](const char* text, const char* words) {
        EXPECT_THAT([=] { parseWorkload(text, "m.suite"); },
                    ThrowsMessage<InputError>(HasSubstr(words)));
    };
    refused("model m\n2 a ADD()", "m.suite:2: a line like `prompt 512 tokens`");
    refused("model m\nprompt 0 tokens", "m.suite:2: '0' is no count");
    refused("model m\nprompt 5\n-1 a ADD()", "m.suite:3: '-1' is no count");
    refused("model m\nprompt 5\n2 ADD(type=f32)", "its role in one word");
    refused("model m\nprompt 5", "has no calls");
}

template <class Value>
std::vector<Value> valuesOfSource(const char* text, size_t slot) {
    const Graph lowered = lower(parseCase(text));
    const auto source = lowered.output().sources[slot];
    std::vector<Value> values(lowered.tensors[source].elements());
    fillInput(lowered, source, std::as_writable_bytes(std::span(values)));
    return values;
}

TEST(Replay, PositionsCacheSlotsAndMasksAreThoseOfConsecutiveTokens) {
    EXPECT_THAT(
        valuesOfSource<int32_t>(
            "ROPE(ne=[8,1,3],op_params=[1:8],past=700,sources=f32[8,1,3,1],i32[3,1,1,1])", 1),
        ElementsAre(700, 701, 702));
    EXPECT_THAT(
        valuesOfSource<int64_t>(
            "SET_ROWS(type=f16,ne=[8,64],sources=f32[8,3,1,1],i64[3,1,1,1],f16[8,64,1,1])", 1),
        ElementsAre(0, 1, 2));
    constexpr float out = -HUGE_VALF;
    EXPECT_THAT(
        valuesOfSource<float>("SOFT_MAX(ne=[4,2],past=1,sources=f32[4,2,1,1],f32[4,2,1,1])", 1),
        ElementsAre(0, 0, out, out, 0, 0, 0, out));
    EXPECT_THAT(valuesOfSource<int32_t>("NEW_OP(sources=f32[4,1,1,1],none[],i32[2,1,1,1])", 2),
                ElementsAre(0, 0));
    EXPECT_TRUE(whyNotRunnable(parseCase("ADD(ne=[1],sources=none[],f32[1,1,1,1])")));
}

} // namespace
} // namespace opscope
