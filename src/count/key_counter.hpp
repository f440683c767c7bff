#pragma once

#include <array>
#include <vector>

#include "core/histogram.hpp"

namespace histo {

// Turns lists of sketch keys into histograms. One serves all the bands of an image in turn, so its counters
// stay in cache and their memory does not grow with the bands.
class KeyCounter {
 public:
  // Adds fewer than 2^32 keys to the histogram.
  void add(std::span<const uint32_t> keys, Histogram& histogram);

 private:
  static constexpr uint32_t kPageBits = 12;
  static constexpr uint32_t kPageSize = 1U << kPageBits;

  // Gives the keys that it has no room for.
  std::span<const uint32_t> count_in_pages(std::span<const uint32_t> keys);
  void move_to(Histogram& histogram);

  // For each page of keys: 0, or 1 + its place in `pages_` and in `counters_`.
  std::array<uint16_t, 2 * kIntensitySign / kPageSize> places_{};
  std::vector<uint32_t> pages_;
  std::vector<uint32_t> counters_;  // zero between calls
  Histogram found_;
};

}  // namespace histo
