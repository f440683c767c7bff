#include "count/pooling.hpp"

#include <algorithm>
#include <tuple>

namespace histo {

ImageCounts PoolKey::counts(ImageCounts bins, const CountOptions& options) const {
  ImageInfo image{format};
  if (nodata_bin) image.nodata = value_of(format, *nodata_bin);
  leave_out(bins, image, options);
  return bins;
}

bool operator<(const PoolKey& a, const PoolKey& b) {
  if (a.key() != b.key()) return a.key() < b.key();
  if (a.subset != b.subset) {
    if (!a.subset || !b.subset) return b.subset.has_value();
    return std::tie(a.subset->folder, a.subset->group) < std::tie(b.subset->folder, b.subset->group);
  }
  return std::tie(a.nodata_bin, a.selection.kind, a.selection.id) <
         std::tie(b.nodata_bin, b.selection.kind, b.selection.id);
}

Pooling::Pooling(const CountOptions& options, std::span<RecordSink* const> sinks) : options_(options) {
  // Class weights need to know which classes each image has.
  if (options.counts_labels()) rows_ = Rows::unpacked;
  for (RecordSink* sink : sinks) {
    if (PoolSink* own = sink->pool_sink()) {
      sink_ = own;
    } else {
      rows_ = std::max(rows_, sink->takes_packed_bins() && !options.by_class ? Rows::packed : Rows::unpacked);
    }
  }
}

PoolKey Pooling::key_of(const ImageInfo& image, const FileRecord& record) const {
  // Wide samples are left out as they are counted.
  const bool has_nodata_bin = image.nodata && image.format.is_dense();
  return {{image, record.layer},
          has_nodata_bin ? image.format.bin_of(*image.nodata) : std::nullopt,
          sink_ != nullptr ? sink_->subset_of(record) : std::nullopt};
}

Pool Pooling::pool_for(const ImageInfo& image, const FileRecord& record) const {
  return rows_ == Rows::none ? Pool(key_of(image, record)) : std::nullopt;
}

FilePool Pooling::file_pool_for(const ImageInfo& image, const FileRecord& record) const {
  if (rows_ != Rows::packed) return {pool_for(image, record)};
  const std::vector<uint32_t> keys = keys_left_out(image, options_);
  if (keys.size() > KeysLeftOut::kMost) return {};
  KeysLeftOut row{static_cast<uint32_t>(keys.size())};
  std::ranges::copy(keys, row.keys);
  return {key_of(image, record), row};
}

PoolReader Pooling::reader(Totals& totals) const {
  return [&totals, sink = sink_](const PoolKey& key, const ImageCounts& counts) {
    if (key.selection.kind == Selection::Kind::counted) totals.add_samples(key, counts);
    if (sink == nullptr) return;
    if (key.subset) sink->add_to_subset(*key.subset, key, counts);
    if (key.selection.kind == Selection::Kind::one_class) sink->add_to_class(key.selection.id, key, counts);
  };
}

}  // namespace histo
