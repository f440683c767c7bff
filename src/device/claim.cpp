#include "device/claim.hpp"

#include "core/float_sums.hpp"

namespace histo {
namespace {

void add_moments(const FloatSums* sums, uint32_t shares, ImageCounts& counts) {
  for (size_t channel = 0; channel < counts.size(); ++channel) {
    FloatSums total{};
    for (size_t share = 0; share < shares; ++share) total = total + sums[share * counts.size() + channel];
    counts[channel].moments = total.moments();
    counts[channel].ignored = total.ignored;
  }
}

// `tables` is empty if they are pooled.
void add_each_class(const uint32_t* pixels, ImageCounts tables, Receipt& receipt) {
  const auto channels = static_cast<ptrdiff_t>(tables.size() / Selection::kByteClasses);
  for (uint32_t id = 0; id < Selection::kByteClasses; ++id) {
    if (pixels[id] == 0) continue;
    const auto first = std::make_move_iterator(tables.begin() + id * channels);
    receipt.classes.push_back({id, {first, first + channels}});
    receipt.pixels_in_classes += pixels[id];
  }
}

}  // namespace

void Claim::deliver(const BatchResults& results, uint64_t parcel_results) const {
  const uint8_t* own = results.bytes.data() + parcel_results;
  if (rejected && *reinterpret_cast<const uint32_t*>(own + *rejected) != 0) {
    receipt->rejected = true;
    return;
  }
  ImageCounts found;
  if (counts && shape.is_shallow()) {
    found = from_dense(shape.format,
                       std::span(reinterpret_cast<const uint32_t*>(own + *counts), shape.counters()));
  } else if (counts) {
    std::vector<PackedChannel> packed =
        shape.join(reinterpret_cast<const PackAnswer*>(own + *counts), results.packed.get());
    found = shape.is_row ? ImageCounts(packed.size()) : shape.unpack(packed);
    if (shape.is_row) receipt->packed_bins = std::move(packed);
  }
  if (tally.sum_shares != 0 || tally.left_out != 0) {
    found.resize(shape.format.channels);
    if (tally.sum_shares != 0)
      add_moments(reinterpret_cast<const FloatSums*>(own + sums), tally.sum_shares, found);
    for (ChannelCounts& channel : found) channel.ignored += tally.left_out;
  }

  const std::lock_guard lock(receipt->mutex);
  if (tally.selection.kind == Selection::Kind::each_class) {
    add_each_class(reinterpret_cast<const uint32_t*>(own + sums), std::move(found), *receipt);
  } else if (tally.selection.kind == Selection::Kind::one_class) {
    receipt->classes.push_back({tally.selection.id, std::move(found)});
    receipt->pixels_in_classes += tally.pixels;
  } else if (receipt->counts.empty()) {
    receipt->counts = std::move(found);
  } else {
    merge(receipt->counts, found);
  }
}

}  // namespace histo
