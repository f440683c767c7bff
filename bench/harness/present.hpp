#pragma once

// Figures as text and as charts.

#include <string>
#include <string_view>

#include "bench/harness/report.hpp"
#include "render/chart/chart.hpp"

namespace histo::bench {

std::string bytes_text(double bytes);
std::string seconds_text(double seconds);
std::string number_text(double number);  // three digits or more, with thousands set apart
std::string share_text(double share);    // "85.2%"

// A key that ends in "bytes" or "seconds" has that unit, one with "share" is a part of 1, and one with
// "speedup" is a factor.
std::string figure_text(std::string_view key, double value);
std::string heading_of(std::string_view key);
std::string figures_text(const Figures& figures);  // "bytes 8 B, threads 2"

chart::Axis axis_of(std::string_view key, bool log);

// A series for each name among the cases that ran and have the parameters `where`. With `split`, for each
// value of that parameter instead.
struct Lines {
  std::string title;
  std::string x;
  std::string y;
  bool log_y = false;
  Figures where;
  std::string split;
};

// These add nothing if no case has the figures.
void add_lines(Section& section, const Lines& lines);
// A bar a case, labelled with the parameters in which the cases differ. The best is highlighted.
void add_bars(Section& section, const std::string& title, const std::string& key,
              const std::vector<const Case*>& cases);

}  // namespace histo::bench
