#include "device/claim.hpp"

#include "core/float_sums.hpp"

namespace histo {
namespace {

ImageCounts counts_in(const TableShape& shape, const uint8_t* results, std::span<const SparseBin> bins) {
  if (shape.is_shallow()) {
    return from_dense(shape.format, std::span(reinterpret_cast<const uint32_t*>(results), shape.counters()));
  }
  ImageCounts counts(shape.format.channels);
  const size_t answers = divide_up<uint64_t>(shape.counters(), SparseRequest::kMostCounters);
  for (const SparseAnswer& answer : std::span(reinterpret_cast<const SparseAnswer*>(results), answers)) {
    for (const SparseBin& bin : bins.subspan(answer.first, answer.count)) {
      shape.append(counts, bin.counter, bin.count);
    }
  }
  return counts;
}

void add_moments(const FloatSums* sums, uint32_t shares, ImageCounts& counts) {
  for (size_t channel = 0; channel < counts.size(); ++channel) {
    FloatSums total{};
    for (size_t share = 0; share < shares; ++share) total = total + sums[share * counts.size() + channel];
    counts[channel].moments = total.moments();
    counts[channel].ignored = total.ignored;
  }
}

}  // namespace

void Claim::deliver(const BatchResults& results, uint64_t parcel_results) const {
  const uint8_t* own = results.bytes.data() + parcel_results;
  if (rejected && *reinterpret_cast<const uint32_t*>(own + *rejected) != 0) {
    receipt->rejected = true;
    return;
  }
  if (!counts && sum_shares == 0) return;
  ImageCounts found =
      counts ? counts_in(shape, own + *counts, results.sparse_bins) : ImageCounts(shape.format.channels);
  if (sum_shares != 0) add_moments(reinterpret_cast<const FloatSums*>(own + sums), sum_shares, found);

  const std::lock_guard lock(receipt->mutex);
  if (receipt->counts.empty()) {
    receipt->counts = std::move(found);
  } else {
    merge(receipt->counts, found);
  }
}

}  // namespace histo
