#include "app/report/markup.h"
#include "app/report/writers.h"

#include <algorithm>
#include <fmt/core.h>
#include <ostream>

namespace opscope {
namespace {

struct TestCase {
    enum class Outcome { Passed, Failure, Error, Skipped };
    const ResultKey* key = nullptr;
    Outcome outcome = Outcome::Passed;
    std::string message;
    std::optional<double> timeUs;
};
using enum TestCase::Outcome;

struct TestSuite {
    std::string name;
    std::vector<TestCase> cases;
};

void putCase(tinyxml2::XMLPrinter& printer, const TestCase& test) {
    const ResultKey& key = *test.key;
    Element element(printer, "testcase");
    element.attribute("classname", key.backend.empty() ? "opscope" : "opscope." + key.backend)
        .attribute("name", key.threads ? fmt::format("{} threads={}", key.caseText, *key.threads)
                                       : key.caseText)
        .attribute("time", test.timeUs ? fmt::format("{:.9f}", *test.timeUs / 1e6) : "");
    if (test.outcome == Passed) {
        Element(printer, "system-out").text(test.message);
    } else {
        Element(printer, test.outcome == Failure ? "failure"
                         : test.outcome == Error ? "error"
                                                 : "skipped")
            .attribute("message", test.message);
    }
}

void writeSuites(std::ostream& stream, const std::vector<TestSuite>& suites) {
    tinyxml2::XMLPrinter printer;
    {
        const Element root(printer, "testsuites");
        for (const TestSuite& suite : suites) {
            const auto count = [&](TestCase::Outcome outcome) {
                return std::to_string(std::ranges::count(suite.cases, outcome, &TestCase::outcome));
            };
            Element element(printer, "testsuite");
            element.attribute("name", suite.name)
                .attribute("tests", std::to_string(suite.cases.size()))
                .attribute("failures", count(Failure))
                .attribute("errors", count(Error))
                .attribute("skipped", count(Skipped));
            for (const TestCase& test : suite.cases) {
                printer.PushText("\n");
                putCase(printer, test);
            }
        }
    }
    stream << R"(<?xml version="1.0" encoding="UTF-8"?>)" << '\n' << printer.CStr() << '\n';
}

/// The parts that are known, after the word for the outcome.
std::string message(std::string_view outcome, std::initializer_list<std::string> parts) {
    std::string text(outcome);
    for (const std::string& part : parts) {
        if (!part.empty()) {
            text += (text.size() == outcome.size() ? ": " : ", ") + part;
        }
    }
    return text;
}

} // namespace

void writeJunit(std::ostream& stream, const Comparison& comparison) {
    std::vector<TestSuite> suites{{runName(comparison.before) + " → " + runName(comparison.after)}};
    auto& cases = suites.front().cases;
    for (const CaseVerdict& each : comparison.cases) {
        const Result& after = comparison.after.results[each.after];
        const bool passed = each.verdict == Verdict::Same || each.verdict == Verdict::Faster;
        cases.push_back(
            {&after.key,
             passed                            ? Passed
             : each.verdict == Verdict::Slower ? Failure
             : each.verdict == Verdict::Failed ? Error
                                               : Skipped,
             message(verdictText(each.verdict, comparison.tolerance),
                     {changeText(each.ratio), intervalText(each.interval), each.reason}),
             after.timeUs});
    }
    for (const Unmatched& unmatched : comparison.unmatched) {
        cases.push_back({&unmatched.key, Skipped, message("not compared", {unmatched.reason})});
    }
    writeSuites(stream, suites);
}

void writeJunit(std::ostream& stream, std::span<const Run> runs) {
    std::vector<TestSuite> suites;
    for (const Run& run : runs) {
        auto& cases = suites.emplace_back(TestSuite{runName(run)}).cases;
        for (const Result& result : run.results) {
            cases.push_back({&result.key,
                             result.status == Status::Ok            ? Passed
                             : result.status == Status::Wrong       ? Failure
                             : result.status == Status::Unsupported ? Skipped
                                                                    : Error,
                             message(nameOf(result.status),
                                     {timeText(result.timeUs), rateText(result), result.reason}),
                             result.timeUs});
        }
    }
    writeSuites(stream, suites);
}

} // namespace opscope
