#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/histogram.hpp"

namespace histo {

// Bins of equal width with the edges of numpy.histogram: the last one includes its upper edge.
class EvenBins {
 public:
  static constexpr uint32_t kDefaultCount = 256;
  static constexpr uint32_t kMaxCount = 1U << 20;

  // Throws UsageError unless the edges are finite and rise.
  EvenBins(uint32_t count, ValueRange range);

  // The bins that the options ask for, if any. Without a range, 8 and 16-bit samples use their type's,
  // and wide samples get none.
  static std::optional<EvenBins> requested(PixelFormat format, const CountOptions& options);

  const std::vector<double>& edges() const { return edges_; }
  uint32_t count() const { return static_cast<uint32_t>(edges_.size() - 1); }

  // 0 below the range, 1 + the bin's number inside it, count() + 1 above it.
  uint32_t slot_of(double value) const {
    if (value < edges_.front()) return 0;
    if (value > edges_.back()) return count() + 1;
    const double share = (value - edges_.front()) / (edges_.back() - edges_.front());
    uint32_t bin = std::min(static_cast<uint32_t>(share * count()), count() - 1);
    // Rounding can land off the bin; the edges decide.
    while (value < edges_[bin]) --bin;
    while (bin + 1 < count() && value >= edges_[bin + 1]) ++bin;
    return bin + 1;
  }

 private:
  std::vector<double> edges_;
};

struct BinnedCounts {
  std::vector<uint64_t> counts;
  uint64_t below = 0;
  uint64_t above = 0;
};

// Wide samples must have been counted with the same bins.
BinnedCounts rebin(PixelFormat format, const ChannelCounts& channel, const EvenBins& bins);

}  // namespace histo
