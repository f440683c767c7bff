#include "bench/harness/analysis.hpp"

#include <algorithm>
#include <limits>

namespace histo::bench {

CostFit fit_cost(std::span<const SizedTime> times) {
  // The normal equations of latency * u + v / bandwidth = 1, where u = 1 / seconds and v = bytes / seconds.
  double uu = 0;
  double uv = 0;
  double vv = 0;
  double u_sum = 0;
  double v_sum = 0;
  for (const auto [bytes, seconds] : times) {
    const double u = 1 / seconds;
    const double v = bytes / seconds;
    uu += u * u;
    uv += u * v;
    vv += v * v;
    u_sum += u;
    v_sum += v;
  }
  const double determinant = uu * vv - uv * uv;
  return {.latency = (u_sum * vv - v_sum * uv) / determinant,
          .bandwidth = determinant / (v_sum * uu - u_sum * uv)};
}

double break_even(std::span<const SizedTime> incumbent, std::span<const SizedTime> challenger) {
  const auto lag = [&](size_t i) { return challenger[i].seconds - incumbent[i].seconds; };
  size_t first_ahead = incumbent.size();
  while (first_ahead > 0 && lag(first_ahead - 1) < 0) --first_ahead;
  if (first_ahead == 0) return incumbent.front().bytes;
  const size_t upper = std::min(first_ahead, incumbent.size() - 1);
  const size_t lower = upper - 1;
  const double gain = lag(lower) - lag(upper);
  if (gain <= 0) return std::numeric_limits<double>::infinity();
  return incumbent[lower].bytes + (incumbent[upper].bytes - incumbent[lower].bytes) * lag(lower) / gain;
}

std::vector<Interval> without_queueing(std::vector<Interval> queued) {
  std::ranges::sort(queued, {}, &Interval::end);
  for (size_t i = 1; i < queued.size(); ++i) queued[i].start = std::max(queued[i].start, queued[i - 1].end);
  return queued;
}

double share_covered(std::span<const Interval> covered, std::span<const Interval> covers) {
  double total = 0;
  double within = 0;
  for (const Interval& interval : covered) {
    total += interval.end - interval.start;
    for (const Interval& cover : covers) {
      within += std::max(0.0, std::min(interval.end, cover.end) - std::max(interval.start, cover.start));
    }
  }
  return total > 0 ? within / total : 0;
}

}  // namespace histo::bench
