#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "core/record_sink.hpp"
#include "store/writer.hpp"

namespace histo {

// Brings a store up to date with one scan, as its cache and as one of its sinks. If it ends without
// finish(), the store keeps what was counted so far, and all that the scan had not reached.
class StoreUpdate : public RecordSink, public RecordCache {
 public:
  // The layer that a path may have under a root, whatever its header says. Thread-safe.
  using LayerOfPath = std::function<Layer(std::string_view path, uint32_t root_length)>;

  // `settings` are those of this scan.
  StoreUpdate(Store& store, StoreSettings settings, LayerOfPath layer_of = {});

  bool recall(FileRecord& record, std::string_view labels) override;
  bool knows(std::string_view path, const FileStamp& stamp) override;
  std::function<void()> prepare(std::span<const FileRecord> records) override;
  void flush() override;
  bool reads_counts_in_order() const override { return false; }
  bool takes_packed_bins() const override { return true; }
  bool wants_content_hash() const override { return true; }

  bool knows_files() const { return !known_.empty(); }
  // Drops the files that the scan did not meet. If it counted nothing and other shards got nothing, as when a
  // disk is not mounted, a store that holds files is left as it was. Returns how many were dropped.
  uint64_t finish(bool has_shared_out = false);

 private:
  using PathHash = std::array<uint64_t, 2>;

  struct Known {
    PathHash path;
    FileStamp stamp;
    int64_t id = 0;
    FileTable::Place place;
    uint64_t label = 0;  // a hash of the row's, once it has been recalled
    bool reusable = false;
    bool settled = false;  // kept or removed; only the in-order stage touches this
  };

  static PathHash hash_of(std::string_view path);
  static std::vector<Known> known_in(Store& store, const StoreSettings& now);
  std::span<Known> known_as(std::string_view path);
  bool keeps_layer(const Known& row, const FileRecord& record) const;
  bool holds(const Known& row, const FileRecord& record, const std::optional<StoredFile>& packed);
  bool was_out_of_reach(const Known& row);
  void add(const FileRecord& record, std::span<Known> known, std::optional<StoredFile> packed);

  StoreSettings settings_;
  LayerOfPath layer_of_;
  std::vector<Known> known_;    // sorted by path; one path may have been named twice
  std::vector<size_t> starts_;  // in known_, by a hash's first bits: a whole search would miss the cache
  std::set<std::string, std::less<>> out_of_reach_;  // rows that start so are kept, as if not yet reached
  int64_t position_ = 0;
  bool may_write_;
  StoreChanges changes_;
  StoreWriter writer_;
};

}  // namespace histo
