#pragma once

#include <string>
#include <string_view>

#include "render/chart/chart.hpp"

namespace histo::chart {

// Safe as the content or a quoted attribute of HTML and XML. Bytes that are not UTF-8, and characters that
// XML forbids, become U+FFFD.
std::string escape(std::string_view text);

// To about three digits: "1.25M", "64 KiB", "12.3 µs".
std::string quantity(double value, Unit unit);

// A page that needs no network. `body` and `extra_css` are markup, so text in them must have been escaped.
// The style sheet covers headings, tables, SVG charts and the classes "number" (a right-aligned cell),
// "note" (muted), "finding", "problem" and "charts" (a wrapping row).
std::string html_page(std::string_view title, std::string_view body, std::string_view extra_css = {});

}  // namespace histo::chart
