#pragma once

// The words and numbers that every interface shows. What is unknown is an empty string.

#include "app/report/tone.h"
#include "db/store/records.h"

namespace opscope {

/// Three significant digits, without an exponent: `0.0421`, `4.21`, `4210`.
std::string numberText(std::optional<double> value);
/// `421 ns`, `4.21 µs`, `42.1 ms`, `4.21 s`.
std::string timeText(std::optional<double> microseconds);
/// Of a value that is already in percent: `4.2%`.
std::string percentText(std::optional<double> percent);
/// `4.21×`
std::string factorText(std::optional<double> factor);
/// The change in time for a ratio of after ÷ before: `+4.2%`, `-4.2%`, and from twice up `×2.50`.
std::string changeText(std::optional<double> ratio);
/// `+3.1% to +5.3%`
std::string intervalText(const std::optional<Interval>& interval);
/// The verdict's word, and `within ±3%` for `same`.
std::string verdictText(Verdict verdict, double tolerance);
/// Whichever of tokens/s, GFLOPS and GB/s suits the result, with its unit.
std::string rateText(const Result& result);
/// `2.1e-07`
std::string errorText(std::optional<double> nmse);
/// `1 case`, `1,204 cases`
std::string countText(size_t count, std::string_view noun);
/// Its label, or else its build's source, or else `run 7`.
std::string runName(const RunHeader& run);

Tone toneOf(Verdict verdict);
Tone toneOf(Status status);

/// Valid UTF-8 on one line, with no control characters or changes of writing direction.
std::string printable(std::string_view text);
/// Only replaces the bytes that are not UTF-8.
std::string validUtf8(std::string_view text);
/// Printable, and cut with an ellipsis where it would take more than `width` terminal columns.
std::string elided(std::string_view text, size_t width);
/// The terminal columns that printable text takes.
size_t widthOf(std::string_view text);

} // namespace opscope
