// Tables with a column of figures for each build: those of compare-llama-bench.py, and the ones
// that people make for a pull request, which may hold several devices.

#include "db/import/formats/ggml_names.h"
#include "db/import/formats/model_tests.h"
#include "db/import/reader.h"
#include "db/import/text/cells.h"
#include "db/import/text/cleaning.h"
#include "db/import/text/headings.h"
#include "kernels/cases/syntax.h"

#include <algorithm>
#include <array>

namespace opscope {
namespace {

enum class Quantity { Time, Flop, Bytes, Tokens };

struct Unit {
    std::string_view name;
    Quantity quantity = Quantity::Time;
    double factor = 1;
};

constexpr double gibibyte = 1 << 30; // What test-backend-ops calls a GB.
constexpr auto units = std::to_array<Unit>({{"tflops", Quantity::Flop, 1e12},
                                            {"gflops", Quantity::Flop, 1e9},
                                            {"mflops", Quantity::Flop, 1e6},
                                            {"flops", Quantity::Flop, 1},
                                            {"gb/s", Quantity::Bytes, gibibyte},
                                            {"t/s", Quantity::Tokens, 1},
                                            {"us/run", Quantity::Time, 1},
                                            {"us", Quantity::Time, 1},
                                            {"µs", Quantity::Time, 1},
                                            {"ms", Quantity::Time, 1e3}});

constexpr std::string_view caseColumns =
    "case test_case benchmark benchmark_test_case test op operation name";
constexpr std::string_view ratioWords = "speedup ratio change delta diff vs %";

const Unit* unitNamed(std::string_view word) {
    const auto found = std::ranges::find(units, lowerCase(stripped(word, "()[],")), &Unit::name);
    return found == units.end() ? nullptr : &*found;
}

/// A column of figures.
struct Measure {
    size_t column = 0;
    const Unit* unit = nullptr;
    std::string build; ///< Its title without the unit and the device.
    std::string device;
    size_t run = 0;
    std::string_view side;
};

std::vector<Measure> measuresIn(const Columns& columns) {
    std::vector<Measure> measures;
    Cells words;
    for (size_t i = 0; i < columns.size(); ++i) {
        Measure measure{i};
        bool isRatio = false;
        words.splitWords(columns.title(i));
        for (const auto word : words.values()) {
            isRatio = isRatio || isAmong(lowerCase(stripped(word, "()")), ratioWords);
            if (const Unit* unit = unitNamed(word)) {
                measure.unit = unit;
            } else {
                measure.build.append(measure.build.empty() ? "" : " ").append(word);
            }
        }
        if (measure.unit != nullptr && !isRatio) {
            measures.push_back(std::move(measure));
        }
    }
    return measures;
}

/// Titles whose first words fall into several groups name devices: `B570 master`, `B570 PR`,
/// `B50 master`, `B50 PR`. Or `master B570` and so on, where the first word names a side.
void separateDevices(std::vector<Measure>& measures) {
    std::map<std::string, size_t> groups;
    for (const Measure& measure : measures) {
        ++groups[measure.build.substr(0, measure.build.find(' '))];
    }
    if (groups.size() < 2 ||
        std::ranges::any_of(groups, [](auto& group) { return group.second < 2; })) {
        return;
    }
    const bool sideComesFirst =
        std::ranges::any_of(groups, [](auto& group) { return !sideNamedBy(group.first).empty(); });
    for (Measure& measure : measures) {
        measure.device = measure.build.substr(0, measure.build.find(' '));
        measure.build.erase(0, measure.device.size() + 1);
        if (sideComesFirst) {
            std::swap(measure.device, measure.build);
        }
    }
}

void assignRuns(std::vector<Measure>& measures) {
    std::map<std::string, std::vector<Measure*>> devices;
    for (Measure& measure : measures) {
        measure.run = devices[measure.device].size();
        devices[measure.device].push_back(&measure);
    }
    for (const auto& [device, builds] : devices) {
        if (builds.size() == 2) {
            const auto first = sideNamedBy(builds[0]->build);
            const auto second = sideNamedBy(builds[1]->build);
            const size_t before =
                first != second && (first == sideAfter || second == sideBefore) ? 1 : 0;
            builds[before]->run = 0;
            builds[before]->side = sideBefore;
            builds[1 - before]->run = 1;
            builds[1 - before]->side = sideAfter;
        }
    }
}

size_t caseColumnOf(const Columns& columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
        if (isAmong(columns.name(i), caseColumns)) {
            return i;
        }
    }
    return Columns::absent;
}

/// A rate gives a time only with the work behind it. Where that is unknown, the case becomes one
/// unit of work, under a name that matches no real timing.
void setOpFigure(Result& result, Case opCase, const Unit& unit, double figure) {
    if (unit.quantity == Quantity::Bytes) {
        addParam(opCase, "time_per", "GiB");
        result.bytes = gibibyte;
    } else {
        setKnownWork(result, opCase);
    }
    if (unit.quantity == Quantity::Flop && !(result.flop > 0)) {
        addParam(opCase, "time_per", "GFLOP");
        result.flop = 1e9;
        result.bytes.reset();
    }
    result.key.caseText = opCase.text();
    const auto work = unit.quantity == Quantity::Flop ? result.flop : result.bytes;
    result.timeUs = unit.quantity == Quantity::Time ? figure : *work / figure * 1e6;
}

/// What people write in place of a figure.
std::optional<Status> failureIn(std::string_view cell) {
    const std::string words = hasDigit(cell) ? "" : columnName(cell);
    if (isAmong(words, "not_supported unsupported")) {
        return Status::Unsupported;
    }
    if (isAmong(words, "fail failed fails wrong")) {
        return Status::Wrong;
    }
    return isAmong(words, "crash crashed crashes error oom segfault")
               ? std::optional(Status::Crashed)
               : std::nullopt;
}

class SideBySideReader final : public Reader {
public:
    using Reader::Reader;

    bool recognises(const Columns& columns) const override {
        return (columns.has("ggml_op", "op_parameters") ||
                caseColumnOf(columns) != Columns::absent) &&
               !measuresIn(columns).empty();
    }

    std::vector<std::string_view> titlesIn(std::span<const std::string_view> words) const override {
        constexpr size_t longestPhrase = 3;
        std::vector<std::string_view> titles;
        // Nothing shows where a device's name ends and the model's begins, so they stay one.
        if (words.size() > 1 && isAmong(columnName(words[0]), "cpu gpu device") &&
            columnName(words[1]) == "model") {
            words = words.subspan(1);
        }
        while (!words.empty()) {
            size_t length = std::min(longestPhrase, words.size());
            while (length > 0 && !namesRows(columnName(spanning(words[0], words[length - 1])))) {
                --length;
            }
            if (length == 0 && titles.empty()) {
                break;
            }
            length = length > 0 ? length : lengthOfFigureTitle(words);
            titles.push_back(spanning(words[0], words[length - 1]));
            words = words.subspan(length);
        }
        return titles;
    }

private:
    static bool namesRows(std::string_view name) {
        return isAmong(name, caseColumns) || ModelSettings::isSetting(name) ||
               isAmong(name, "backend ggml_op op_parameters model threads");
    }

    /// `t/s master`, `B570 master (GFLOPS)`, `PR vs master` or `Speedup`.
    static size_t lengthOfFigureTitle(std::span<const std::string_view> words) {
        for (size_t i = 0; i < words.size(); ++i) {
            const std::string word = lowerCase(words[i]);
            if (word == "vs" || (i == 0 && unitNamed(word) != nullptr)) {
                return std::min(i + 2, words.size());
            }
            if (unitNamed(word) != nullptr || isAmong(word, ratioWords)) {
                return i + 1;
            }
        }
        return words.size();
    }

    void prepare(const Columns& columns) override {
        m_measures = measuresIn(columns);
        separateDevices(m_measures);
        assignRuns(m_measures);
        m_settings = ModelSettings(columns);
        m_caseColumn = caseColumnOf(columns);
    }

    Case caseOf(const Row& row) const {
        if (row.columns.has("ggml_op", "op_parameters")) {
            return readCase(row["ggml_op"], row["op_parameters"]);
        }
        const Field cell = row.at(m_caseColumn);
        if (!contains(cell.text, "=")) {
            cell.refuse("a case with its parameters");
        }
        return readCase(stripped(cell.text, ": "));
    }

    Result resultOf(const Row& row, const Measure& measure) const {
        Field cell = row.at(measure.column);
        const auto failure = failureIn(cell.text);
        Field deviation = cell;
        const size_t sign = std::min(cell.text.find("±"), cell.text.size());
        deviation.text = stripped(cell.text.substr(sign), "± ");
        cell.text = trimmed(cell.text.substr(0, sign));
        // A failure goes the same way, so that it gets the same name as its partner.
        const double figure = failure ? 1 : cell.positive();
        Result result;
        if (measure.unit->quantity == Quantity::Tokens) {
            if (row.columns.has("model") && row["model"].text.empty()) {
                row["model"].refuse("a name");
            }
            result = m_settings.resultOf(row);
            setTokenRate(result, figure);
        } else {
            result.key.backend = canonicalBackend(row["backend"].string());
            setOpFigure(result, caseOf(row), *measure.unit, figure * measure.unit->factor);
        }
        if (failure) {
            result = {result.key, *failure};
        } else if (const auto spread = deviation.number(); spread > 0) {
            const double share = deviation.text.ends_with('%') ? *spread / 100 : *spread / figure;
            result.stddevUs = *result.timeUs * share;
        }
        for (const auto device : {row["cpu"].text, row["gpu"].text, row["device"].text,
                                  std::string_view(measure.device)}) {
            result.key.backend = device.empty() ? result.key.backend : std::string(device);
        }
        return result;
    }

    void readRow(const Row& row) override {
        std::vector<std::pair<const Measure*, Result>> results;
        for (const Measure& measure : m_measures) {
            // A build or device may lack a case; a comparison then lists it as unmatched.
            const auto cell = row.cells[measure.column];
            if (hasDigit(cell) || failureIn(cell) || row.at(measure.column).number()) {
                results.emplace_back(&measure, resultOf(row, measure));
            }
        }
        if (results.empty()) {
            throw BadRow("it has no figures");
        }
        for (auto& [measure, result] : results) {
            const bool isNominal = contains(result.key.caseText, "time_per=");
            const bool hasDeviation = result.stddevUs.has_value();
            Run& run =
                m_runs.add("comparison table", std::to_string(measure->run), std::move(result));
            if (run.results.size() == 1 && m_measures.size() > 1) {
                run.observed[headingFact] = measure->build;
                if (!measure->side.empty()) {
                    run.observed[sideFact] = measure->side;
                }
            }
            if (hasDeviation) {
                addNote(run, "The table does not say how many repetitions its deviations cover; "
                             "verdicts assume 5.");
            }
            if (isNominal) {
                addNote(run,
                        "The table gives only rates, so cases marked time_per have the time of "
                        "that much work, not of one evaluation.");
            }
        }
    }

    std::vector<Measure> m_measures;
    ModelSettings m_settings;
    size_t m_caseColumn = Columns::absent;
};

} // namespace

std::unique_ptr<Reader> makeSideBySideReader(RunBuilder& runs) {
    return std::make_unique<SideBySideReader>(runs);
}

} // namespace opscope
