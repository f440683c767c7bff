#include "core/even_bins.hpp"

#include <cmath>
#include <functional>
#include <string>

#include "core/error.hpp"

namespace histo {
namespace {

bool rise(const std::vector<double>& edges) {
  return std::ranges::adjacent_find(edges, std::greater_equal<>()) == edges.end();
}

}  // namespace

EvenBins::EvenBins(uint32_t count, ValueRange range) {
  if (count == 0 || count > kMaxCount) {
    throw UsageError("the number of bins must be from 1 to " + std::to_string(kMaxCount));
  }
  if (!std::isfinite(range.high - range.low) || range.low >= range.high) {
    throw UsageError("a range needs two finite numbers, the lower one first");
  }
  const double step = (range.high - range.low) / count;
  for (uint32_t i = 0; i < count; ++i) {
    // Rounded before the sum, as NumPy does; a fused multiply-add would move some edges.
    const volatile double distance = i * step;
    edges_.push_back(distance + range.low);
  }
  edges_.push_back(range.high);
  if (!rise(edges_)) {
    throw UsageError("the range is too narrow for " + std::to_string(count) + " bins");
  }
}

std::optional<EvenBins> EvenBins::requested(PixelFormat format, const CountOptions& options) {
  if (options.range) {
    EvenBins bins(options.bins.value_or(kDefaultCount), *options.range);
    // NumPy's edges have the samples' type, so that a stored 0.7 lies on the edge 0.7 and not below it.
    std::vector<double> edges = bins.edges_;
    for (double& edge : edges) edge = static_cast<double>(format.nearest_sample(edge));
    if (rise(edges) && std::isfinite(edges.back() - edges.front())) bins.edges_ = std::move(edges);
    return bins;
  }
  if (!options.bins || format.is_wide()) return std::nullopt;
  return EvenBins(*options.bins, {value_of(format, 0), value_of(format, format.bins() - 1)});
}

BinnedCounts rebin(PixelFormat format, const ChannelCounts& channel, const EvenBins& bins) {
  std::vector<uint64_t> slots = to_dense(channel.in_range, bins.count() + 2);
  if (!format.is_wide()) {
    for (const Bin& bin : channel.histogram) slots[bins.slot_of(value_of(format, bin.key))] += bin.count;
  }
  return {{slots.begin() + 1, slots.end() - 1}, slots.front(), slots.back()};
}

}  // namespace histo
