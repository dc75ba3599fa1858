#pragma once

// The file format. docs/database.md describes it.

namespace opscope::schema {

constexpr int applicationId = 0x4F505343; // "OPSC"
constexpr int version = 1;

/// Together, these create every table and view in an empty database.
const char* definition();
const char* profileDefinition();

} // namespace opscope::schema
