#pragma once

#include <stdexcept>

namespace opscope {

/// Bad usage or input. The message is one line that names the cause and says what to do.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The request was fine, but this machine could not carry it out.
class MeasureError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace opscope
