#pragma once

#include <cstdint>
#include <limits>

#include "core/histogram.hpp"
#include "core/summary_options.hpp"

namespace histo {

// With a count of zero, the other members mean nothing.
struct Statistics {
  uint64_t count = 0;
  long double min = 0;
  long double max = 0;
  double mean = 0;
  double std = 0;  // the population's
};

// Over 8 or 16-bit samples, of the numbers of their bins.
template <typename Sum>
struct KeySums {
  uint64_t count;
  Sum keys;
  Sum squares;
};

uint64_t total_count(const Histogram& histogram);
// Without the extremes.
Statistics statistics_of(PixelFormat format, const KeySums<uint64_t>& sums);
Statistics statistics_of(PixelFormat format, const ChannelCounts& channel);

// Into a front's own type, where NaN stands for the statistics of no samples.
template <typename Target>
void copy_statistics(const Statistics& statistics, Target& target) {
  const auto value = [&](long double known) {
    return statistics.count > 0 ? static_cast<double>(known) : std::numeric_limits<double>::quiet_NaN();
  };
  target.count = statistics.count;
  target.min = value(statistics.min);
  target.max = value(statistics.max);
  target.mean = value(statistics.mean);
  target.std = value(statistics.std);
}

// The usual ranks, and `more`.
std::set<Rank> with_usual_ranks(std::set<Rank> more);
// "99.5"
std::string rank_name(Rank rank);
// NumPy's inverted_cdf, of a channel that has samples. For wide ones, within the sketch's error.
std::vector<long double> percentiles_of(PixelFormat format, const ChannelCounts& channel,
                                        const Statistics& statistics, const std::set<Rank>& ranks);

}  // namespace histo
