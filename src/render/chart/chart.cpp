#include "render/chart/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "render/chart/scale.hpp"
#include "render/chart/text.hpp"

namespace histo::chart {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart, less the yellow.
constexpr std::array<std::string_view, 8> kPalette{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#333333", "#999999"};
constexpr double kTop = 36;         // room for the title
constexpr double kAxisHeight = 46;  // for the x axis's ticks and label
constexpr double kRightMargin = 32;
constexpr double kRowHeight = 22;
constexpr double kCharWidth = 7;  // a generous mean at 12 px
constexpr size_t kMostMarkedPoints = 40;

std::string_view palette(size_t index) { return kPalette[index % kPalette.size()]; }

double width_of(std::string_view text) { return kCharWidth * text.size(); }

struct LegendEntry {
  std::string_view name;
  std::string color;
  bool dashed = false;
};

class Canvas {
 public:
  Canvas(std::string_view title, int width) : width_(width) {
    add(R"(<title>{0}</title><text x="8" y="20" font-size="14" font-weight="bold">{0}</text>)",
        escape(title));
  }

  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
    body_ += '\n';
  }

  void text(double x, double y, std::string_view anchor, std::string_view content) {
    add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escape(content));
  }

  void box(double left, double right, double top, std::string_view color, std::string_view tip) {
    add(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}" fill="{}"><title>{}</title></rect>)", left,
        top + 3, std::max(right - left, 0.5), kRowHeight - 6, color, escape(tip));
  }

  void x_axis(const Scale& scale, std::string_view label, double left, double right, double bottom) {
    for (const Tick& tick : scale.ticks(70)) {
      add(R"(<path d="M{:.1f} {}V{}" stroke="#e3e7eb"/>)", tick.pixel, kTop, bottom + 4);
      text(tick.pixel, bottom + 18, "middle", tick.label);
    }
    add(R"(<path d="M{} {}V{}H{}" fill="none" stroke="#7b8794"/>)", left, kTop, bottom, right);
    text((left + right) / 2, bottom + 37, "middle", label);
  }

  void y_axis(const Scale& scale, std::string_view label, double left, double right, double bottom) {
    for (const Tick& tick : scale.ticks(32)) {
      add(R"(<path d="M{} {:.1f}H{}" stroke="#e3e7eb"/>)", left - 4, tick.pixel, right);
      text(left - 7, tick.pixel + 4, "end", tick.label);
    }
    add(R"svg(<text transform="translate(16 {:.1f}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        (kTop + bottom) / 2, escape(label));
  }

  // Returns where the legend ends.
  double legend(std::span<const LegendEntry> entries, double left, double top) {
    constexpr double kLineHeight = 18;
    double x = width_;
    for (const LegendEntry& entry : entries) {
      if (entry.name.empty()) continue;
      const double width = 38 + width_of(entry.name);
      if (x + width > width_) {
        x = left;
        top += kLineHeight;
      }
      add(R"(<path d="M{:.1f} {:.1f}h20" stroke="{}" stroke-width="4"{}/>)", x, top - 9, entry.color,
          entry.dashed ? R"( stroke-dasharray="5 3")" : "");
      text(x + 25, top - 5, "start", entry.name);
      x += width;
    }
    return top + 4;
  }

  Svg finish(double height) const { return framed(width_, static_cast<int>(height), body_); }

  static Svg framed(int width, int height, std::string_view body) {
    return {width, height,
            fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                        R"(viewBox="0 0 {0} {1}" role="img" font-family="system-ui, sans-serif" )"
                        R"(font-size="12" fill="#1f2933"><rect width="{0}" height="{1}" fill="#fff"/>)"
                        "\n{2}</svg>\n",
                        width, height, body)};
  }

 private:
  int width_;
  std::string body_;
};

// Leaves room between the data and the frame.
Axis with_headroom(Axis axis, std::span<const double> values) {
  const Scale scale(axis, values, 0, 1);
  std::vector<double> shown;
  std::ranges::copy_if(values, std::back_inserter(shown),
                       [&](double value) { return scale.can_show(value); });
  if (shown.empty()) return axis;
  const auto [least, most] = std::ranges::minmax(shown);
  if (!axis.low) axis.low = axis.log ? least / 1.5 : std::min(least * 1.05, 0.0);
  if (!axis.high) axis.high = axis.log ? most * 1.5 : std::max(most * 1.05, 0.0);
  return axis;
}

void draw_steps(Canvas& canvas, const Series& series, const LegendEntry& style, const Scale& x,
                const Scale& y, double base) {
  if (series.points.empty()) return;
  std::string path = fmt::format("M{:.1f} {:.1f}", x.pixel_of(series.points.front().x), base);
  for (size_t i = 0; i + 1 < series.points.size(); ++i) {
    path += fmt::format("V{:.1f}H{:.1f}", y.pixel_of(series.points[i].y), x.pixel_of(series.points[i + 1].x));
  }
  canvas.add(R"(<path d="{0}V{1:.1f}" stroke="{2}" stroke-width="1.3" fill="{2}" fill-opacity="0.12"{3}/>)",
             path, base, style.color, style.dashed ? R"( stroke-dasharray="5 3")" : "");
}

void draw_line(Canvas& canvas, const LineChart& chart, const Series& series, const LegendEntry& style,
               const Scale& x, const Scale& y) {
  std::string points;
  for (const Point& point : series.points) {
    if (!x.can_show(point.x) || !y.can_show(point.y)) continue;
    points += fmt::format("{:.1f},{:.1f} ", x.pixel_of(point.x), y.pixel_of(point.y));
    if (series.points.size() > kMostMarkedPoints) continue;
    canvas.add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.8" fill="{}"><title>{}: {} at {}</title></circle>)",
               x.pixel_of(point.x), y.pixel_of(point.y), style.color, escape(series.name),
               quantity(point.y, chart.y.unit), quantity(point.x, chart.x.unit));
  }
  canvas.add(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.8"{}/>)", points, style.color,
             style.dashed ? R"( stroke-dasharray="5 3")" : "");
}

// Adds `name` if it is new.
size_t index_in(std::vector<std::string_view>& names, std::string_view name) {
  const size_t index = std::ranges::find(names, name) - names.begin();
  if (index == names.size()) names.push_back(name);
  return index;
}

// Writes a label left of each row, and returns where the rows may begin.
double label_rows(Canvas& canvas, std::span<const std::string_view> labels, int chart_width) {
  double left = 40;
  for (const std::string_view label : labels) left = std::max(left, 16 + width_of(label));
  left = std::min(left, chart_width * 0.55);
  for (size_t row = 0; row < labels.size(); ++row) {
    canvas.text(left - 7, kTop + row * kRowHeight + 15, "end", labels[row]);
  }
  return left;
}

}  // namespace

Svg draw(const LineChart& chart) {
  constexpr double kLeft = 80;
  const double right = chart.width - kRightMargin;
  const double bottom = chart.height - kAxisHeight;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const Scale x(chart.x, xs, kLeft, right);
  const Scale y(with_headroom(chart.y, ys), ys, bottom, kTop);

  Canvas canvas(chart.title, chart.width);
  canvas.y_axis(y, chart.y.label, kLeft, right, bottom);
  canvas.x_axis(x, chart.x.label, kLeft, right, bottom);
  std::vector<LegendEntry> legend;
  for (const Series& series : chart.series) {
    legend.push_back(
        {series.name, escape(series.color.empty() ? palette(legend.size()) : series.color), series.dashed});
    if (chart.steps) {
      draw_steps(canvas, series, legend.back(), x, y, chart.y.log ? bottom : y.pixel_of(0));
    } else {
      draw_line(canvas, chart, series, legend.back(), x, y);
    }
  }
  return canvas.finish(canvas.legend(legend, kLeft, chart.height));
}

Svg draw(const BarChart& chart) {
  constexpr double kValueWidth = 72;
  std::vector<std::string_view> labels;
  std::vector<double> values;
  for (const Bar& bar : chart.bars) {
    labels.emplace_back(bar.label);
    values.push_back(bar.value);
  }
  Canvas canvas(chart.title, chart.width);
  const double left = label_rows(canvas, labels, chart.width);
  const double right = chart.width - kValueWidth;
  const double bottom = kTop + chart.bars.size() * kRowHeight;
  const Scale x(with_headroom(chart.axis, values), values, left, right);
  canvas.x_axis(x, chart.axis.label, left, right, bottom);
  double top = kTop;
  for (const Bar& bar : chart.bars) {
    const std::string value = quantity(bar.value, chart.axis.unit);
    const double zero = chart.axis.log ? left : x.pixel_of(0);
    const double end = x.pixel_of(bar.value);
    canvas.box(std::min(zero, end), std::max(zero, end), top,
               bar.color.empty() ? palette(bar.highlighted ? 1 : 0) : escape(bar.color),
               bar.label + ": " + value);
    canvas.text(std::max(zero, end) + 5, top + 15, "start", value);
    top += kRowHeight;
  }
  return canvas.finish(bottom + kAxisHeight);
}

Svg draw(const TimelineChart& chart) {
  std::vector<std::string_view> lanes;
  std::vector<double> ends;
  for (const Span& span : chart.spans) {
    index_in(lanes, span.lane);
    ends.push_back(span.start + span.seconds);
  }
  Canvas canvas(chart.title, chart.width);
  const double left = label_rows(canvas, lanes, chart.width);
  const double right = chart.width - kRightMargin;
  const double bottom = kTop + lanes.size() * kRowHeight;
  const Scale x({.unit = Unit::seconds, .low = 0}, ends, left, right);
  canvas.x_axis(x, "time", left, right, bottom);
  std::vector<std::string_view> kinds;
  for (const Span& span : chart.spans) {
    // Half a pixel short, so that spans which touch can be told apart.
    canvas.box(x.pixel_of(span.start), x.pixel_of(span.start + span.seconds) - 0.5,
               kTop + index_in(lanes, span.lane) * kRowHeight, palette(index_in(kinds, span.kind)),
               span.kind + ": " + quantity(span.seconds, Unit::seconds));
  }
  std::vector<LegendEntry> legend;
  legend.reserve(kinds.size());
  for (const std::string_view kind : kinds) legend.push_back({kind, std::string(palette(legend.size()))});
  return canvas.finish(canvas.legend(legend, left, bottom + kAxisHeight));
}

Svg stack(std::span<const Svg> charts) {
  int width = 0;
  int height = 0;
  std::string body;
  for (const Svg& chart : charts) {
    body += fmt::format("<g transform=\"translate(0 {})\">{}</g>\n", height, chart.markup);
    width = std::max(width, chart.width);
    height += chart.height;
  }
  return Canvas::framed(width, height, body);
}

}  // namespace histo::chart
