#include "render/chart/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "render/chart/text.hpp"

namespace histo::chart {
namespace {

// The least of 1, 2 or 5 times a power of ten that reaches `step`.
double round_step(double step) {
  const double decade = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= step) return factor * decade;
  }
  return 10 * decade;
}

}  // namespace

Scale::Scale(const Axis& axis, std::span<const double> values, double from, double to)
    : unit_(axis.unit), log_(axis.log), from_(from), to_(to) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const double value : values) {
    if (!can_show(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (least > most) least = most = 1;
  low_ = axis.low.value_or(least);
  high_ = axis.high.value_or(most);
  if (high_ <= low_) high_ = log_ ? low_ * 10 : low_ + std::max(1.0, std::abs(low_) / 1024);
  high_ = std::min(high_, std::numeric_limits<double>::max());
}

bool Scale::can_show(double value) const { return std::isfinite(value) && (!log_ || value > 0); }

// Halved, so that the distance between any two doubles is finite.
double Scale::position_of(double value) const { return log_ ? std::log(value) : value / 2; }

double Scale::pixel_of(double value) const {
  if (!can_show(value)) return from_;
  const double share = (position_of(value) - position_of(low_)) / (position_of(high_) - position_of(low_));
  return from_ + (share > 0 ? std::min(share, 1.0) : 0) * (to_ - from_);
}

std::vector<Tick> Scale::ticks(double spacing) const {
  const double most = std::max(2.0, std::abs(to_ - from_) / spacing);
  return log_ && high_ >= 4 * low_ ? log_ticks(most) : linear_ticks(most);
}

std::vector<Tick> Scale::linear_ticks(double most) const {
  const double least_step = high_ / most - low_ / most;
  const double step =
      unit_ == Unit::bytes ? std::exp2(std::ceil(std::log2(least_step))) : round_step(least_step);
  // Ticks that lie close together and far from zero differ only in their later digits.
  const bool needs_digits = unit_ == Unit::number && std::max(-low_, high_) > 100 * step;
  std::vector<Tick> ticks;
  for (int i = 0; i <= most; ++i) {
    const double value = (std::ceil(low_ / step) + i) * step;
    if (!(value - high_ <= step * 1e-9)) break;
    ticks.push_back({pixel_of(value), needs_digits ? fmt::format("{:.10g}", value) : quantity(value, unit_)});
  }
  return ticks;
}

std::vector<Tick> Scale::log_ticks(double most) const {
  // Powers of two also suit a short sweep that doubles.
  const bool doubles = unit_ == Unit::number && low_ == std::exp2(std::round(std::log2(low_))) && high_ < 1e4;
  const double base = unit_ == Unit::bytes || doubles ? 2 : 10;
  const int first = static_cast<int>(std::floor(std::log2(low_) / std::log2(base) + 1e-9));
  const int last = static_cast<int>(std::floor(std::log2(high_) / std::log2(base) + 1e-9));
  const int stride = std::max(1, static_cast<int>(std::ceil((last - first) / most)));
  const bool subdivide = base == 10 && std::log10(high_ / low_) * 3 <= most;
  std::vector<Tick> ticks;
  for (int power = first; power <= last; power += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(base, power);
      const bool inside = value >= low_ * (1 - 1e-9) && value * (1 - 1e-9) <= high_;
      if (inside && (factor == 1 || subdivide)) ticks.push_back({pixel_of(value), quantity(value, unit_)});
    }
  }
  return ticks;
}

}  // namespace histo::chart
