#include "app/gui/export/report.h"
#include "app/gui/main_window.h"
#include "app/report/text.h"
#include "kernels/cases/error.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QLoggingCategory>
#include <cstdio>

namespace opscope {
namespace {

constexpr int exitBadInput = 2;

void declareOptions(QCommandLineParser& parser) {
    parser.setApplicationDescription("Shows the results in an opscope database.");
    parser.addPositionalArgument("FILE", "A database to open (default: opscope.db).", "[FILE]");
    parser.addOptions({
        {{"h", "help"}, "Print this help."},
        {"version", "Print the version."},
        {"db", "The same as FILE.", "FILE"},
        {"comparison", "Show this comparison (default: the latest).", "ID"},
        {"run", "Show this run.", "ID"},
        {"before", "Compare this run...", "ID"},
        {"after", "...with this one.", "ID"},
        {"tolerance", "For --before and --after (default: 3).", "PERCENT"},
        {"export", "Write a .pdf report, or a chart as .svg or .png, and exit.", "OUT"},
        {"chart", "The chart to export (default: the first).", "NAME"},
    });
}

int64_t idOf(const QCommandLineParser& parser, const char* option) {
    const int64_t id = parser.value(option).toLongLong();
    if (id <= 0) {
        throw InputError(std::string("--") + option + " needs an id; `opscope list` shows them");
    }
    return id;
}

Choice choiceOf(const QCommandLineParser& parser) {
    const bool twoRuns = parser.isSet("before") || parser.isSet("after");
    if (int{twoRuns} + int{parser.isSet("comparison")} + int{parser.isSet("run")} > 1) {
        throw InputError("give only one of --comparison, --run, and --before with --after");
    }
    if (twoRuns) {
        Choice choice{Choice::Kind::TwoRuns, idOf(parser, "before"), idOf(parser, "after")};
        if (parser.isSet("tolerance")) {
            choice.tolerance = parser.value("tolerance").remove('%').toDouble() / 100;
        }
        if (const bool sound = choice.tolerance > 0 && choice.tolerance < 1; !sound) {
            throw InputError("--tolerance needs a percentage between 0 and 100");
        }
        return choice;
    }
    if (parser.isSet("comparison")) {
        return {Choice::Kind::Comparison, idOf(parser, "comparison")};
    }
    return parser.isSet("run") ? Choice{Choice::Kind::Run, idOf(parser, "run")} : Choice{};
}

/// Qt aborts when it finds no display, so the arguments are read before it looks for one.
int run(int argc, char** argv) {
    QCommandLineParser parser;
    declareOptions(parser);
    if (!parser.parse(QStringList(argv, argv + argc))) {
        throw InputError(parser.errorText().toStdString() + " See `opscope-gui --help`.");
    }
    if (parser.isSet("help") || parser.isSet("version")) {
        const QCoreApplication application(argc, argv);
        const QString text =
            parser.isSet("help") ? parser.helpText() : "opscope-gui " OPSCOPE_VERSION "\n";
        std::fputs(qUtf8Printable(text), stdout);
        return 0;
    }
    const QStringList named = parser.positionalArguments() + parser.values("db");
    if (named.size() > 1) {
        throw InputError("give one database; `opscope compare A B` compares two result files");
    }
    const std::filesystem::path database = named.value(0, "opscope.db").toStdString();
    const Choice choice = choiceOf(parser);

    if (parser.isSet("export")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        qunsetenv("QT_QPA_PLATFORMTHEME"); // A desktop's theme would want its display.
        // Qt warns of the desktop session that a server lacks.
        QLoggingCategory::setFilterRules("default.warning=false");
        const QApplication application(argc, argv);
        saveDrawn(documentOf(*loadSubject(database, choice)), parser.value("export"),
                  parser.value("chart").toStdString());
        return 0;
    }
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        throw InputError("there is no display; `opscope report` writes HTML and PDF without one");
    }
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("opscope");
    QApplication::setApplicationName("opscope-gui");
    std::error_code unknown;
    const bool exists = std::filesystem::exists(database, unknown);
    // A file that then fails to open must not become the place for imports.
    MainWindow window(exists ? "opscope.db" : database);
    if (exists || !named.empty()) {
        window.workspace().open(database, choice);
    }
    window.show();
    return QApplication::exec();
}

} // namespace
} // namespace opscope

int main(int argc, char** argv) {
    try {
        return opscope::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "opscope-gui: %s\n", opscope::printable(error.what()).c_str());
        return opscope::exitBadInput;
    }
}
