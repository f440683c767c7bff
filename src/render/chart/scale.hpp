#pragma once

#include <span>
#include <string>
#include <vector>

#include "render/chart/chart.hpp"

namespace histo::chart {

struct Tick {
  double pixel = 0;
  std::string label;
};

// Maps an axis's values to pixels.
class Scale {
 public:
  // The axis's low end lies at pixel `from`, and its high end at `to`.
  Scale(const Axis& axis, std::span<const double> values, double from, double to);

  bool can_show(double value) const;
  // Values past an end are drawn at that end.
  double pixel_of(double value) const;
  // Round values, no closer than `spacing` pixels.
  std::vector<Tick> ticks(double spacing) const;

 private:
  double position_of(double value) const;
  std::vector<Tick> linear_ticks(double most) const;
  std::vector<Tick> log_ticks(double most) const;

  Unit unit_;
  bool log_;
  double from_;
  double to_;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace histo::chart
