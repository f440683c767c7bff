#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/group_key.hpp"

namespace histo {

// The folder, and the group or label, that an image is also pooled by.
struct Subset {
  std::string folder;
  std::string group;

  friend bool operator==(const Subset&, const Subset&) = default;
};

// Takes samples that were summed over many images. Their records then lack them.
class PoolSink {
 public:
  virtual ~PoolSink() = default;

  // These two are called on many threads at once. The first goes by the record's path and label.
  virtual std::optional<Subset> subset_of(const FileRecord& record) const = 0;
  virtual void add_to_subset(const Subset& subset, const GroupKey& key, const ImageCounts& counts) = 0;
  // After the last record.
  virtual void add_to_class(uint32_t id, const GroupKey& key, const ImageCounts& counts) = 0;
};

// Receives the record of every file, with its histograms.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // Called on many threads at once, in any order: the place for formatting and encoding. The function
  // that it returns is called in input order, on one thread at a time, while `records` is still alive.
  virtual std::function<void()> prepare(std::span<const FileRecord> records) = 0;
  // In input order too, after one or more of those functions.
  virtual void flush() {}
  // Whether those functions read histograms. If none does, these are freed while they are still in the cache.
  virtual bool reads_counts_in_order() const { return true; }
  virtual bool wants_content_hash() const { return false; }
  // Whether prepare() can do with a record's `packed_bins` in place of its histograms.
  virtual bool takes_packed_bins() const { return false; }
  // Null if it needs each image's own counts.
  virtual PoolSink* pool_sink() { return nullptr; }
};

// Knows files from an earlier run.
class RecordCache {
 public:
  virtual ~RecordCache() = default;

  // `record` comes with its path, root_length, stamp and label. If that file is known and unchanged, fills in
  // the rest and returns true. `labels` is the path of its mask, if it has one. Called on many threads at
  // once.
  virtual bool recall(FileRecord& record, std::string_view labels) = 0;
  // Cheaply, whether recall() is likely to succeed.
  virtual bool knows(std::string_view /*path*/, const FileStamp& /*stamp*/) { return false; }
};

}  // namespace histo
