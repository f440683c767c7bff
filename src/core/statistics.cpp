#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace histo {
namespace {

using Uint128 = unsigned __int128;

// Integer sums about the mean's whole part are exact, so only the last divisions round.
Moments exact_moments(PixelFormat format, const Histogram& histogram) {
  Moments moments{.count = total_count(histogram)};
  if (moments.count == 0) return moments;
  Uint128 sum = 0;
  for (const Bin& bin : histogram) sum += Uint128{bin.count} * bin.key;
  const auto whole = static_cast<int64_t>(sum / moments.count);
  const auto rest = static_cast<long double>(static_cast<uint64_t>(sum % moments.count));
  Uint128 squares = 0;
  for (const Bin& bin : histogram) {
    squares += Uint128{bin.count} * static_cast<uint64_t>((bin.key - whole) * (bin.key - whole));
  }
  moments.min = value_of(format, histogram.front().key);
  moments.max = value_of(format, histogram.back().key);
  moments.mean = static_cast<long double>(whole + format.lowest_value()) + rest / moments.count;
  moments.squared_deviations = static_cast<long double>(squares) - rest * rest / moments.count;
  return moments;
}

}  // namespace

uint64_t total_count(const Histogram& histogram) {
  uint64_t count = 0;
  for (const Bin& bin : histogram) count += bin.count;
  return count;
}

Statistics statistics_of(PixelFormat format, const ChannelCounts& channel) {
  const Moments moments = format.is_wide() ? channel.moments : exact_moments(format, channel.histogram);
  if (moments.count == 0) return {};
  Statistics statistics{moments.count, moments.min, moments.max, static_cast<double>(moments.mean),
                        static_cast<double>(std::sqrt(moments.squared_deviations / moments.count))};
  size_t next = 0;
  Uint128 seen = 0;
  for (const Bin& bin : channel.histogram) {
    seen += bin.count;
    while (next < kPercentileRanks.size() && seen * 100 >= Uint128{moments.count} * kPercentileRanks[next]) {
      statistics.percentiles[next++] =
          std::clamp<long double>(value_of(format, bin.key), moments.min, moments.max);
    }
  }
  return statistics;
}

}  // namespace histo
