#include "bench/harness/present.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "render/chart/text.hpp"

namespace histo::bench {
namespace {

chart::Unit unit_of(std::string_view key) {
  if (key.ends_with("bytes")) return chart::Unit::bytes;
  return key.ends_with("seconds") ? chart::Unit::seconds : chart::Unit::number;
}

bool mentions(std::string_view key, std::string_view word) {
  return key.find(word) != std::string_view::npos;
}

}  // namespace

std::string bytes_text(double bytes) { return chart::quantity(bytes, chart::Unit::bytes); }
std::string seconds_text(double seconds) { return chart::quantity(seconds, chart::Unit::seconds); }
std::string share_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string number_text(double number) {
  if (!(std::abs(number) >= 100)) return fmt::format("{:.3g}", number);
  return with_commas(std::llround(number));
}

std::string figure_text(std::string_view key, double value) {
  if (unit_of(key) != chart::Unit::number) return chart::quantity(value, unit_of(key));
  if (mentions(key, "share")) return share_text(value);
  return mentions(key, "speedup") ? number_text(value) + "x" : number_text(value);
}

std::string heading_of(std::string_view key) {
  if (key == "seconds") return "time";
  if (key == "bytes") return "size";
  std::string heading(key);
  for (const auto& [ending, shown] : {std::pair<std::string_view, std::string_view>{"gb_per_second", "GB/s"},
                                      {"_per_second", "/s"},
                                      {"_seconds", " time"},
                                      {"_bytes", " size"}}) {
    if (heading.ends_with(ending)) heading.replace(heading.size() - ending.size(), ending.size(), shown);
  }
  std::ranges::replace(heading, '_', ' ');
  return heading;
}

std::string figures_text(const Figures& figures) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : figures) parts.push_back(heading_of(key) + " " + figure_text(key, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

chart::Axis axis_of(std::string_view key, bool log) {
  return {.label = heading_of(key), .unit = unit_of(key), .log = log};
}

void add_lines(Section& section, const Lines& lines) {
  chart::LineChart chart{
      .title = lines.title, .x = axis_of(lines.x, true), .y = axis_of(lines.y, lines.log_y)};
  for (const Case* each : section.select("", lines.where)) {
    const chart::Point point{(*each)[lines.x], (*each)[lines.y]};
    if (std::isnan(point.x) || std::isnan(point.y)) continue;
    const std::string name =
        lines.split.empty() ? each->name : figures_text({{lines.split, (*each)[lines.split]}});
    const size_t index = std::ranges::find(chart.series, name, &chart::Series::name) - chart.series.begin();
    if (index == chart.series.size()) chart.series.push_back({.name = name});
    chart.series[index].points.push_back(point);
  }
  if (!chart.series.empty()) section.charts.push_back(draw(chart).markup);
}

void add_bars(Section& section, const std::string& title, const std::string& key,
              const std::vector<const Case*>& cases) {
  chart::BarChart chart{.title = title, .axis = axis_of(key, false)};
  for (const Case* each : cases) {
    if (std::isnan((*each)[key])) continue;
    Figures telling;
    for (const Figure& parameter : each->parameters) {
      const auto differs = [&](const Case* other) {
        return std::abs((*other)[parameter.key] - parameter.value) > 0;
      };
      if (std::ranges::any_of(cases, differs)) telling.push_back(parameter);
    }
    chart.bars.push_back({each->name + (telling.empty() ? "" : ", ") + figures_text(telling), (*each)[key]});
  }
  if (chart.bars.empty()) return;
  const auto [least, most] = std::ranges::minmax_element(chart.bars, {}, &chart::Bar::value);
  (unit_of(key) == chart::Unit::seconds ? least : most)->highlighted = true;
  section.charts.push_back(draw(chart).markup);
}

}  // namespace histo::bench
