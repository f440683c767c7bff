#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/histogram.hpp"
#include "core/record_sink.hpp"
#include "core/totals.hpp"
#include "count/gpu/pack.hpp"

namespace histo {

// Which of an image's pixels a table has.
struct Selection {
  enum class Kind : uint8_t {
    counted,  // all, or under a mask the foreground
    one_class,
    each_class,  // a table for each id below kByteClasses
  };
  static constexpr uint32_t kByteClasses = 256;

  Kind kind = Kind::counted;
  uint32_t id = 0;

  uint32_t tables() const { return kind == Kind::each_class ? kByteClasses : 1; }
};

// What images are pooled by. Those with one key can be summed before any value is left out of them.
struct PoolKey : GroupKey {
  std::optional<uint32_t> nodata_bin;
  std::optional<Subset> subset;
  Selection selection;

  // A class is pooled over all subsets.
  PoolKey of(Selection classes) const { return {key(), nodata_bin, std::nullopt, classes}; }

  // For 8 and 16-bit samples, and one table.
  size_t counters() const { return size_t{format.bins()} * format.channels; }
  // What all the bins of a pool add to the totals.
  ImageCounts counts(ImageCounts bins, const CountOptions& options) const;

  friend bool operator<(const PoolKey& a, const PoolKey& b);
};

// The pool that a counter adds an image to. Without one, the image's own counts come back.
using Pool = std::optional<PoolKey>;
// A device can pool a file that it decodes, and pack its row as well.
struct FilePool {
  Pool pool;
  std::optional<KeysLeftOut> row;
};
// Takes what a pool has. The key is not of each class.
using PoolReader = std::function<void(const PoolKey&, const ImageCounts&)>;

// Decides, for a whole run, where each image's counts go.
class Pooling {
 public:
  // At most one of the sinks takes pools.
  Pooling(const CountOptions& options, std::span<RecordSink* const> sinks);

  // For these two, the record has its path, label and layer.
  Pool pool_for(const ImageInfo& image, const FileRecord& record) const;
  FilePool file_pool_for(const ImageInfo& image, const FileRecord& record) const;
  // Gives a pool's counts to all that they belong to.
  PoolReader reader(Totals& totals) const;

 private:
  enum class Rows : uint8_t { none, packed, unpacked };

  PoolKey key_of(const ImageInfo& image, const FileRecord& record) const;

  CountOptions options_;
  Rows rows_ = Rows::none;  // that the sinks want
  PoolSink* sink_ = nullptr;
};

}  // namespace histo
