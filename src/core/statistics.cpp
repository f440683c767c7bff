#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace histo {
namespace {

using Uint128 = unsigned __int128;

template <typename Sum>
KeySums<Sum> sums_of(const Histogram& histogram) {
  KeySums<Sum> sums{};
  for (const Bin& bin : histogram) {
    sums.count += bin.count;
    sums.keys += Sum{bin.count} * bin.key;
    sums.squares += Sum{bin.count} * (uint64_t{bin.key} * bin.key);
  }
  return sums;
}

// Integer sums about the mean's whole part are exact, so only the last divisions round.
template <typename Sum>
Moments moments_of(PixelFormat format, const KeySums<Sum>& sums) {
  Moments moments{.count = sums.count};
  if (sums.count == 0) return moments;
  const auto whole = static_cast<int64_t>(sums.keys / sums.count);
  const auto remainder = static_cast<uint64_t>(sums.keys % sums.count);
  const auto rest = static_cast<long double>(remainder);
  const Uint128 squares = sums.squares - (Uint128{sums.keys} + remainder) * whole;
  moments.mean = static_cast<long double>(whole + format.lowest_value()) + rest / sums.count;
  moments.squared_deviations = static_cast<long double>(squares) - rest * rest / sums.count;
  return moments;
}

Moments exact_moments(PixelFormat format, const Histogram& histogram) {
  if (histogram.empty()) return {};
  const KeySums<uint64_t> sums = sums_of<uint64_t>(histogram);
  const uint64_t last = std::max(histogram.back().key, 1U);
  const bool have_fit = sums.count <= UINT64_MAX / (last * last);
  Moments moments = have_fit ? moments_of(format, sums) : moments_of(format, sums_of<Uint128>(histogram));
  moments.min = value_of(format, histogram.front().key);
  moments.max = value_of(format, histogram.back().key);
  return moments;
}

Statistics statistics_from(const Moments& moments) {
  if (moments.count == 0) return {};
  return {moments.count, moments.min, moments.max, static_cast<double>(moments.mean),
          static_cast<double>(std::sqrt(moments.squared_deviations / moments.count))};
}

}  // namespace

uint64_t total_count(const Histogram& histogram) {
  uint64_t count = 0;
  for (const Bin& bin : histogram) count += bin.count;
  return count;
}

Statistics statistics_of(PixelFormat format, const KeySums<uint64_t>& sums) {
  return statistics_from(moments_of(format, sums));
}

Statistics statistics_of(PixelFormat format, const ChannelCounts& channel) {
  return statistics_from(format.is_wide() ? channel.moments : exact_moments(format, channel.histogram));
}

std::set<Rank> with_usual_ranks(std::set<Rank> more) {
  for (const Rank percent : {1, 2, 5, 25, 50, 75, 95, 98, 99}) more.insert(percent * kOnePercent);
  return more;
}

std::string rank_name(Rank rank) {
  std::string fraction = std::to_string(kOnePercent + rank % kOnePercent).replace(0, 1, ".");
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return std::to_string(rank / kOnePercent) + fraction;
}

std::vector<long double> percentiles_of(PixelFormat format, const ChannelCounts& channel,
                                        const Statistics& statistics, const std::set<Rank>& ranks) {
  constexpr Rank kAll = 100 * kOnePercent;
  std::vector<long double> values;
  auto bin = channel.histogram.begin();
  uint64_t before = 0;
  for (const Rank rank : ranks) {
    const auto wanted = static_cast<uint64_t>((Uint128{statistics.count} * rank + kAll - 1) / kAll);
    for (; bin != channel.histogram.end() && before + bin->count < wanted; ++bin) before += bin->count;
    if (rank == kAll || bin == channel.histogram.end()) break;
    values.push_back(
        rank == 0 ? statistics.min
                  : std::clamp<long double>(value_of(format, bin->key), statistics.min, statistics.max));
  }
  values.resize(ranks.size(), statistics.max);
  return values;
}

}  // namespace histo
