#pragma once

#include <array>
#include <cstdint>

#include "core/histogram.hpp"

namespace histo {

constexpr std::array<int, 9> kPercentileRanks{1, 2, 5, 25, 50, 75, 95, 98, 99};

// With a count of zero, the other members mean nothing.
struct Statistics {
  uint64_t count = 0;
  long double min = 0;
  long double max = 0;
  double mean = 0;
  double std = 0;  // the population's
  // NumPy's inverted_cdf at kPercentileRanks. For wide samples, within the sketch's error.
  std::array<long double, kPercentileRanks.size()> percentiles{};
};

uint64_t total_count(const Histogram& histogram);
Statistics statistics_of(PixelFormat format, const ChannelCounts& channel);

}  // namespace histo
