#pragma once

// A report for a terminal, a spreadsheet and a browser.

#include <string>

#include "bench/harness/report.hpp"

namespace histo::bench {

std::string machine_text(const Machine& machine);
std::string section_text(const Section& section);

std::string report_csv(const Report& report);
std::string report_html(const Report& report);

}  // namespace histo::bench
