#pragma once

#include <string>

namespace opscope::test {

/// A GGUF file of a llama with two layers, random q8_0 weights and a vocabulary of bytes. It is 64
/// wide, and 128 in the feed-forward. With experts, it uses two of them for each token.
std::string tinyModel(int experts = 0);

} // namespace opscope::test
