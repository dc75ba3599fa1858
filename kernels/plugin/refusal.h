#pragma once

// Lets a C++ plugin report failures by throwing.

#include "kernels/plugin/opscope_plugin.h"

#include <stdexcept>
#include <string>

namespace opscope {

class Refusal : public std::runtime_error {
public:
    Refusal(OpscopeStatus status, const std::string& reason)
        : std::runtime_error(reason), m_status(status) {}
    OpscopeStatus status() const { return m_status; }

private:
    OpscopeStatus m_status;
};

/// Runs `body` at the C boundary, which no exception may cross.
template <class Body>
OpscopeStatus guarded(const OpscopeHost& host, Body&& body) noexcept {
    try {
        body();
        return OPSCOPE_OK;
    } catch (const Refusal& refusal) {
        host.explain(refusal.what());
        return refusal.status();
    } catch (const std::exception& error) {
        host.explain(error.what());
        return OPSCOPE_FAILED;
    }
}

} // namespace opscope
