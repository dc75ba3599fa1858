#pragma once

#include <system_error>
#include <unistd.h>

namespace opscope {

/// Throws for the result of a failed system call.
template <class T>
T checked(T result, const char* what) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), what);
    }
    return result;
}

/// An owned file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : m_number(number) {}
    ~Descriptor() { reset(); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    int get() const { return m_number; }
    void reset(int number = -1) {
        if (m_number >= 0) {
            close(m_number);
        }
        m_number = number;
    }

private:
    int m_number;
};

} // namespace opscope
