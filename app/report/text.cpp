#include "app/report/text.h"

#include "db/analysis/rates.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <utf8proc.h>

namespace opscope {
namespace {

constexpr int32_t replacementCharacter = 0xFFFD;

bool isKnown(std::optional<double> value) { return value && std::isfinite(*value); }

std::string withUnit(std::optional<double> value, std::string_view unit) {
    return isKnown(value) ? numberText(value).append(unit) : "";
}

bool isPlainAscii(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// Removes the first character from `text`, which must not be empty.
int32_t takeCharacter(std::string_view& text) {
    int32_t character = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &character);
    text.remove_prefix(size > 0 ? size : 1);
    return size > 0 ? character : replacementCharacter;
}

std::string mapCharacters(std::string_view text, int32_t (*map)(int32_t)) {
    if (isPlainAscii(text)) {
        return std::string(text);
    }
    std::string mapped;
    while (!text.empty()) {
        uint8_t bytes[4];
        const auto size = utf8proc_encode_char(map(takeCharacter(text)), bytes);
        mapped.append(bytes, bytes + size);
    }
    return mapped;
}

int32_t harmless(int32_t c) {
    if (c == '\t' || c == '\n' || c == '\r' || c == 0x2028 || c == 0x2029) {
        return ' ';
    }
    const bool turnsDirection = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    const bool forbiddenInXml = c == 0xFFFE || c == 0xFFFF;
    return utf8proc_category(c) == UTF8PROC_CATEGORY_CC || turnsDirection || forbiddenInXml
               ? replacementCharacter
               : c;
}

} // namespace

std::string numberText(std::optional<double> value) {
    if (!isKnown(value)) {
        return "";
    }
    const double size = std::abs(*value);
    if (size == 0) {
        return "0";
    }
    if (size < 1e-6 || size >= 1e12) {
        return fmt::format("{:.3g}", *value);
    }
    // 9.996 rounds up into the next decade.
    const int decade = static_cast<int>(std::floor(std::log10(size / 0.9995)));
    return fmt::format("{:.{}f}", *value, std::max(0, 2 - decade));
}

std::string timeText(std::optional<double> microseconds) {
    if (!microseconds) {
        return "";
    }
    const double time = *microseconds;
    return time < 0.9995    ? withUnit(time * 1e3, " ns")
           : time < 999.5   ? withUnit(time, " µs")
           : time < 999.5e3 ? withUnit(time / 1e3, " ms")
                            : withUnit(time / 1e6, " s");
}

std::string percentText(std::optional<double> percent) {
    if (!isKnown(percent)) {
        return "";
    }
    return fmt::format("{:.{}f}%", *percent, *percent != 0 && std::abs(*percent) < 0.995 ? 2 : 1);
}

std::string factorText(std::optional<double> factor) { return withUnit(factor, "×"); }

std::string changeText(std::optional<double> ratio) {
    if (!isKnown(ratio)) {
        return "";
    }
    if (*ratio >= 2) {
        return "×" + numberText(ratio);
    }
    const double percent = (*ratio - 1) * 100;
    return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

std::string intervalText(const std::optional<Interval>& interval) {
    if (!interval || !isKnown(interval->low) || !isKnown(interval->high)) {
        return "";
    }
    return changeText(interval->low) + " to " + changeText(interval->high);
}

std::string verdictText(Verdict verdict, double tolerance) {
    return verdict == Verdict::Same ? fmt::format("within ±{:g}%", tolerance * 100)
                                    : std::string(nameOf(verdict));
}

std::string rateText(const Result& result) {
    return result.tokens     ? withUnit(tokensPerSecondOf(result), " tokens/s")
           : result.flop > 0 ? withUnit(gflopsOf(result), " GFLOPS")
                             : withUnit(gigabytesPerSecondOf(result), " GB/s");
}

std::string errorText(std::optional<double> nmse) {
    return !nmse ? "" : *nmse == 0 ? "0" : fmt::format("{:.1e}", *nmse);
}

std::string countText(size_t count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (size_t at = digits.size(); at > 3; at -= 3) {
        digits.insert(at - 3, ",");
    }
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string runName(const RunHeader& run) {
    const std::string& name = run.label.empty() ? run.build.source : run.label;
    return name.empty() ? fmt::format("run {}", run.id) : elided(name, 200);
}

Tone toneOf(Verdict verdict) {
    return verdict == Verdict::Slower || verdict == Verdict::Failed ? Tone::Bad
           : verdict == Verdict::Faster                             ? Tone::Good
           : verdict == Verdict::Same                               ? Tone::Muted
                                                                    : Tone::Plain;
}

Tone toneOf(Status status) {
    return status == Status::Ok            ? Tone::Plain
           : status == Status::Unsupported ? Tone::Muted
                                           : Tone::Bad;
}

std::string printable(std::string_view text) { return mapCharacters(text, harmless); }

std::string validUtf8(std::string_view text) {
    return mapCharacters(text, [](int32_t c) { return c; });
}

std::string elided(std::string_view text, size_t width) {
    std::string whole = printable(text);
    if (widthOf(whole) <= width) {
        return whole;
    }
    size_t kept = 0;
    std::string_view rest = whole;
    for (size_t used = 0; (used += utf8proc_charwidth(takeCharacter(rest))) < width;) {
        kept = whole.size() - rest.size();
    }
    return whole.substr(0, kept) + "…";
}

size_t widthOf(std::string_view text) {
    if (isPlainAscii(text)) {
        return text.size();
    }
    size_t width = 0;
    while (!text.empty()) {
        width += utf8proc_charwidth(takeCharacter(text));
    }
    return width;
}

} // namespace opscope
