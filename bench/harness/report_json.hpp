#pragma once

#include <string>

#include "bench/harness/report.hpp"

namespace histo::bench {

// The schema is in docs/bench.md.
std::string report_json(const Report& report);

// One line each, to pass from a measuring process to its parent.
std::string encode(const Section& section);
std::string encode(const GpuInventory& inventory);
Section decode_section(const std::string& line);
GpuInventory decode_inventory(const std::string& line);

}  // namespace histo::bench
