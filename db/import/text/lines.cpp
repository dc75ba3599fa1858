#include "db/import/text/lines.h"

#include "db/import/input_limits.h"
#include "db/import/text/cleaning.h"
#include "kernels/cases/error.h"

#include <array>
#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <utility>

namespace opscope {

/// ICU reads the byte-order mark, takes unmarked text as UTF-8, and replaces what is not valid.
class Lines::Decoder {
public:
    explicit Decoder(std::string_view start)
        : m_from(ucnv_open(ucnv_detectUnicodeSignature(start.data(),
                                                       static_cast<int32_t>(start.size()), nullptr,
                                                       &m_status),
                           &m_status)),
          m_to(ucnv_open("UTF-8", &m_status)) {}

    std::string_view decode(std::string_view bytes) {
        m_text.resize(std::max(m_text.size(), 4 * bytes.size() + 16));
        char* target = m_text.data();
        const char* source = bytes.empty() ? "" : &bytes.front();
        ucnv_convertEx(m_to.getAlias(), m_from.getAlias(), &target, target + m_text.size(), &source,
                       source + bytes.size(), m_pivot.begin(), &m_pivotSource, &m_pivotTarget,
                       m_pivot.end(), 0, static_cast<UBool>(bytes.empty()), &m_status);
        if (U_FAILURE(m_status)) {
            throw InputError("it is not text; save it as UTF-8");
        }
        return {m_text.data(), target};
    }

private:
    UErrorCode m_status = U_ZERO_ERROR;
    icu::LocalUConverterPointer m_from;
    icu::LocalUConverterPointer m_to;
    std::array<UChar, 1024> m_pivot{};
    UChar* m_pivotSource = m_pivot.data();
    UChar* m_pivotTarget = m_pivot.data();
    std::string m_text;
};

Lines::Lines(std::string_view first, ByteSource more)
    : m_decoder(std::make_unique<Decoder>(first)), m_more(std::move(more)) {
    append(first);
}

Lines::~Lines() = default;

void Lines::append(std::string_view bytes) {
    m_atEnd = bytes.empty();
    m_bytesRead += bytes.size();
    for (std::string_view text = m_decoder->decode(bytes); !text.empty();) {
        if (m_afterReturn && text.starts_with('\n')) {
            text.remove_prefix(1);
        }
        const size_t end = text.find('\r');
        m_afterReturn = end != std::string_view::npos;
        m_buffer.append(text.substr(0, end)).append(m_afterReturn ? "\n" : "");
        text.remove_prefix(m_afterReturn ? end + 1 : text.size());
    }
}

bool Lines::next() {
    size_t end = m_buffer.find('\n', m_start);
    while (end == std::string::npos && !m_atEnd) {
        m_buffer.erase(0, std::exchange(m_start, 0));
        const size_t searched = m_buffer.size();
        if (searched > limits::lineBytes) {
            throw InputError(fmt::format("line {} is longer than the limit of {} MiB", m_number + 1,
                                         limits::lineBytes / limits::mebibyte));
        }
        append(m_more());
        end = m_buffer.find('\n', searched);
    }
    if (m_start >= m_buffer.size()) {
        m_line = {};
        return false;
    }
    const auto raw = std::string_view(m_buffer).substr(m_start, end - m_start);
    m_start += raw.size() + 1;
    m_line = cleanLine(raw, m_cleaned);
    ++m_number;
    return true;
}

} // namespace opscope
