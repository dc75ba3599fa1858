#pragma once

namespace opscope::ggml {

/// Runs `call(argument)`, and returns false if ggml aborted in it. The functions that make a node
/// abort on operands that they dislike; they hold no lock and own nothing, so the worker can go on.
/// Nothing with a destructor may be made within `call`.
bool survives(void (*call)(void*), void* argument);

} // namespace opscope::ggml
