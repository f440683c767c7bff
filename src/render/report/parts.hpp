#pragma once

// The sections of a report, and the markup that they share.

#include <span>
#include <string>
#include <string_view>

#include "render/report/report.hpp"

namespace histo::report {

// Text as markup; the middle of a very long name is left out.
std::string html(std::string_view text);
// Ends with a note if the table has more than `most_rows`, or `all_rows` is more than it has.
std::string html(const Table& table, size_t most_rows, size_t all_rows = 0);
std::string note(std::string_view text);
// "A" and "B" when there are two datasets, or else nothing.
std::string_view letter_of(std::span<const Audit> datasets, const Audit& dataset);

// For one format, which at least one dataset has.
std::string histogram_charts(std::span<const Audit> datasets, PixelFormat format);
std::string brightness_chart(std::span<const Audit> datasets, PixelFormat format);
std::string class_chart(std::span<const Audit> datasets, PixelFormat format);
std::string size_charts(std::span<const Audit> datasets);

std::string findings_section(const Audit& audit, const Thumbnails& thumbnails);
std::string failures_section(const Result& result);

}  // namespace histo::report
