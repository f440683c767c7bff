#pragma once

// SVG charts. Every string is plain text, and is escaped here.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace histo::chart {

enum class Unit : uint8_t { number, bytes, seconds };

struct Axis {
  std::string label;
  Unit unit = Unit::number;
  bool log = false;  // values of zero or less are not drawn
  // Where these are unset, the axis covers the data; a linear y axis also covers zero.
  std::optional<double> low;
  std::optional<double> high;
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string name;
  std::vector<Point> points;  // by rising x
  std::string color;          // a CSS colour; empty takes the palette's next
  bool dashed = false;
};

struct LineChart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  // Each y holds until the next x and the area below is tinted, so a histogram of N bins has N + 1 points.
  bool steps = false;
  int width = 720;
  int height = 340;  // without the legend
};

struct Bar {
  std::string label;
  double value = 0;
  bool highlighted = false;
  std::string color;  // a CSS colour, in place of the usual two
};

// Horizontal bars from zero, to either side, each with its value.
struct BarChart {
  std::string title;
  Axis axis;
  std::vector<Bar> bars;
  int width = 720;
};

struct Span {
  std::string lane;
  std::string kind;  // spans of a kind share a colour
  double start = 0;
  double seconds = 0;
};

struct TimelineChart {
  std::string title;
  std::vector<Span> spans;
  int width = 720;
};

struct Svg {
  int width = 0;
  int height = 0;
  std::string markup;  // one <svg> element: a whole file, or part of an HTML page
};

Svg draw(const LineChart& chart);
Svg draw(const BarChart& chart);
Svg draw(const TimelineChart& chart);

// One picture of the charts, each below the last.
Svg stack(std::span<const Svg> charts);

}  // namespace histo::chart
