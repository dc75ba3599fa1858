#include "app/cli/messages.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <iostream>
#include <unistd.h>

namespace opscope {
namespace {

constexpr std::string_view clearLine = "\r\033[K";

std::string durationText(double seconds) {
    return seconds < 90 ? fmt::format("{:.0f} s", std::ceil(seconds))
                        : fmt::format("{:.0f} min", seconds / 60);
}

} // namespace

void tellUser(std::string_view message) {
    std::string line(message);
    std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
    std::cerr << "opscope: " + line + '\n';
}

ProgressBar::ProgressBar() : m_isTerminal(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
    if (m_isDrawn) {
        std::cerr << clearLine;
    }
}

void ProgressBar::operator()(const Progress& progress) {
    constexpr double secondsBetweenLines = 15;
    constexpr size_t width = 24;
    auto text = fmt::format("{} of {} settled, round {}", progress.settled, progress.total,
                            std::max(1, progress.round));
    double done = 0;
    if (progress.secondsLeft) {
        text += fmt::format(", about {} left", durationText(*progress.secondsLeft));
        done = progress.elapsedSeconds / (progress.elapsedSeconds + *progress.secondsLeft);
    }
    if (m_isTerminal) {
        const std::string bar(std::lround(done * width), '#');
        std::cerr << fmt::format("{}[{:<{}}] {}", clearLine, bar, width, text);
        m_isDrawn = true;
    } else if (progress.elapsedSeconds - m_lastLineSeconds >= secondsBetweenLines) {
        tellUser(text);
        m_lastLineSeconds = progress.elapsedSeconds;
    }
}

} // namespace opscope
