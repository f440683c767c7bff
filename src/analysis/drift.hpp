#pragma once

#include <optional>
#include <vector>

#include "analysis/survey.hpp"

namespace histo {

// What is measured of each image. Causes are listed in this order, since the later often follow from the
// earlier.
enum class Figure : uint8_t {
  format_share,
  class_share,
  size,
  aspect,
  pages,
  brightness,
  contrast,
  red_less_blue,
  green_less_others,
  channel_mean,
  channel_balance,
  highlights,
  shadows,
};

struct Cause {
  Figure figure = Figure::brightness;
  std::optional<PixelFormat> format;
  uint32_t number = 0;  // of a channel or a class
  // Each side's mean of the figure.
  double a = 0;
  double b = 0;
  bool b_ranks_higher = false;
  double p = 1;  // over all that is tested
};

// Whether two sides' images could have come from one source. docs/analysis.md gives the method.
struct Drift {
  static constexpr double kCauseP = 0.05;
  static constexpr uint64_t kFewestImages = 20;

  double p = 1;
  double least_p = 1;         // that so many images could give
  bool is_too_small = false;  // a side has under kFewestImages
  std::vector<Cause> causes;  // with a p of at most kCauseP
};

Drift drift_between(const Survey& a, const Survey& b);

}  // namespace histo
