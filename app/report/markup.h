#pragma once

#include "app/report/text.h"

#include <tinyxml2.h>

namespace opscope {

/// An XML or HTML element that is open while this lives. The printer escapes all that goes in.
class Element {
public:
    Element(tinyxml2::XMLPrinter& printer, const char* name) : m_printer(printer) {
        m_printer.OpenElement(name, true);
    }
    ~Element() {
        m_printer.PushText(""); // HTML does not read <name/> as closed.
        m_printer.CloseElement(true);
    }
    Element(const Element&) = delete;
    Element& operator=(const Element&) = delete;

    /// An empty value leaves the attribute out.
    Element& attribute(const char* name, std::string_view value) {
        if (!value.empty()) {
            m_printer.PushAttribute(name, printable(value).c_str());
        }
        return *this;
    }

    void text(std::string_view value) { m_printer.PushText(printable(value).c_str()); }

private:
    tinyxml2::XMLPrinter& m_printer;
};

} // namespace opscope
