#pragma once

// Some facts about a device appear only in ggml's log.

#include "kernels/ggml/library.h"

namespace opscope::ggml {

/// Sends warnings and errors to standard error, where they explain a crash, and keeps the rest.
void captureLog(const Library& library, const OpscopeHost& host);

/// What the start-up line of the device with this description says of it, as words.
std::string capabilitiesFromLog(const std::string& description);

} // namespace opscope::ggml
