#pragma once

// The arithmetic behind the findings.

#include <span>
#include <vector>

namespace histo::bench {

struct SizedTime {
  double bytes = 0;
  double seconds = 0;
};

// seconds = latency + bytes / bandwidth
struct CostFit {
  double latency = 0;
  double bandwidth = 0;

  // The size at which both terms are equal: time is nearly flat below it, and nearly linear above.
  double linear_from() const { return latency * bandwidth; }
};

// Least squares of the relative errors, so that microseconds weigh as much as seconds.
CostFit fit_cost(std::span<const SizedTime> times);

// The size from which `challenger` stays quicker than `incumbent`. Both have the same rising sizes, at least
// two. Time is taken as linear between those and beyond the last. Infinite if it never catches up.
double break_even(std::span<const SizedTime> incumbent, std::span<const SizedTime> challenger);

struct Interval {
  double start = 0;
  double end = 0;

  friend bool operator==(const Interval&, const Interval&) = default;
};

// An event before a copy or a kernel tells when it joined its engine's queue. It cannot have begun before
// the one ahead of it ended. The result is in order, and has no overlaps.
std::vector<Interval> without_queueing(std::vector<Interval> queued);

// The share of the time of `covered` that lies within `covers`, which do not overlap each other.
double share_covered(std::span<const Interval> covered, std::span<const Interval> covers);

}  // namespace histo::bench
