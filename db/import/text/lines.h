#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace opscope {

/// Gives the next bytes, which last until the next call, and none at the end.
using ByteSource = std::function<std::string_view()>;

/// The lines of a stream of bytes as UTF-8, without what terminals and web pages leave in them.
class Lines {
public:
    /// `first` is what `more` gave first.
    Lines(std::string_view first, ByteSource more);
    ~Lines();
    Lines(const Lines&) = delete;
    Lines& operator=(const Lines&) = delete;

    /// Moves to the next line, if there is one.
    bool next();
    /// Lasts until the next move.
    std::string_view text() const { return m_line; }
    size_t number() const { return m_number; }
    size_t bytesRead() const { return m_bytesRead; }

private:
    class Decoder;

    void append(std::string_view bytes);

    std::unique_ptr<Decoder> m_decoder;
    ByteSource m_more;
    std::string m_buffer;
    size_t m_start = 0; ///< Of the next line in the buffer.
    bool m_atEnd = false;
    bool m_afterReturn = false;
    std::string m_cleaned;
    std::string_view m_line;
    size_t m_number = 0;
    size_t m_bytesRead = 0;
};

} // namespace opscope
