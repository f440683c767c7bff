#pragma once

#include <cstdint>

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

uint64_t total_count(const Histogram& histogram);
Statistics statistics_of(PixelFormat format, const ChannelCounts& channel);

// The usual ranks, and `more`.
std::set<Rank> with_usual_ranks(std::set<Rank> more);
// "99.5"
std::string rank_name(Rank rank);
// NumPy's inverted_cdf, of a channel that has samples. For wide ones, within the sketch's error.
std::vector<long double> percentiles_of(PixelFormat format, const ChannelCounts& channel,
                                        const Statistics& statistics, const std::set<Rank>& ranks);

}  // namespace histo
