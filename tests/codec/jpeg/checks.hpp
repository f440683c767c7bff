#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/decoders.hpp"
#include "tests/support/jpeg_maker.hpp"

namespace histo::test {

inline testing::AssertionResult is_taken_and_exact(const File& file, ColorMode color = ColorMode::native) {
  const auto counts = counts_by_stages(file, {color});
  if (!counts) return testing::AssertionFailure() << "left to the CPU";
  if (counts != counts_by_cpu(file, {color})) return testing::AssertionFailure() << "the counts differ";
  return testing::AssertionSuccess();
}

// Passes over the first `skipped` such markers.
inline File::iterator find_marker(File& file, uint8_t marker, int skipped = 0) {
  const std::array<uint8_t, 2> bytes{0xFF, marker};
  const auto from = skipped == 0 ? file.begin() : find_marker(file, marker, skipped - 1) + 2;
  return std::search(from, file.end(), bytes.begin(), bytes.end());
}

inline void erase_segments(File& file, uint8_t marker) {
  for (auto at = find_marker(file, marker); at != file.end(); at = find_marker(file, marker)) {
    file.erase(at, at + 2 + (at[2] << 8 | at[3]));
  }
}

}  // namespace histo::test
