#include "count/key_counter.hpp"

#include <algorithm>
#include <utility>

namespace histo {
namespace {

// A page is one sign and exponent, so these hold every normal float, or 2 million integer intensities.
constexpr size_t kMostPages = 512;

}  // namespace

void KeyCounter::add(std::span<const uint32_t> keys, Histogram& histogram) {
  const std::span<const uint32_t> scattered = count_in_pages(keys);
  move_to(histogram);
  if (scattered.empty()) return;
  std::vector<Bin> bins(scattered.size());
  std::ranges::transform(scattered, bins.begin(), [](uint32_t key) { return Bin{key, 1}; });
  ChannelCounts sum{std::move(histogram)};
  sum.merge({histogram_of(std::move(bins))});
  histogram = std::move(sum.histogram);
}

std::span<const uint32_t> KeyCounter::count_in_pages(std::span<const uint32_t> keys) {
  uint32_t* counters = counters_.data();
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint32_t key = keys[i];
    uint16_t& place = places_[key >> kPageBits];
    if (place == 0) [[unlikely]] {
      if (pages_.size() == kMostPages) return keys.subspan(i);
      pages_.push_back(key >> kPageBits);
      place = pages_.size();
      counters_.resize(std::max(counters_.size(), pages_.size() * kPageSize));
      counters = counters_.data();
    }
    ++counters[(size_t{place} - 1) * kPageSize + key % kPageSize];
  }
  return {};
}

void KeyCounter::move_to(Histogram& histogram) {
  constexpr uint32_t kStretch = 32;
  size_t filled = 0;
  std::ranges::sort(pages_);
  for (const uint32_t page : pages_) {
    uint32_t* counters = &counters_[(std::exchange(places_[page], 0) - size_t{1}) * kPageSize];
    found_.resize(std::max(found_.size(), filled + kPageSize));
    for (uint32_t start = 0; start < kPageSize; start += kStretch, counters += kStretch) {
      uint32_t any = 0;
      for (uint32_t i = 0; i < kStretch; ++i) any |= counters[i];
      if (any == 0) continue;
      // Without a branch on the count, which nothing predicts.
      for (uint32_t i = 0; i < kStretch; ++i) {
        found_[filled] = {page * kPageSize + start + i, counters[i]};
        filled += counters[i] != 0 ? 1 : 0;
      }
      std::fill_n(counters, kStretch, 0);
    }
  }
  pages_.clear();
  ChannelCounts sum{{found_.begin(), found_.begin() + static_cast<ptrdiff_t>(filled)}};
  if (!histogram.empty()) sum.merge({std::move(histogram)});
  histogram = std::move(sum.histogram);
}

}  // namespace histo
