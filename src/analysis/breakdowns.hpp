#pragma once

#include <map>
#include <memory>

#include "core/record_sink.hpp"
#include "core/totals.hpp"

namespace histo {

class NamedPools;

// What a result has beside its totals, where that is asked for: the parts by folder, pattern, label and
// class, and the averages over images.
class Breakdowns : public RecordSink, private PoolSink {
 public:
  // Throws UsageError for a pattern that will not do.
  Breakdowns(const CountOptions& counting, SummaryOptions options);
  ~Breakdowns() override;

  // If it is not, it need not see the records.
  bool is_needed() const { return folders_ || grouped_ || by_class_ || options_.image_averages; }
  std::function<void()> prepare(std::span<const FileRecord> records) override;
  bool reads_counts_in_order() const override { return by_class_ || options_.image_averages; }
  PoolSink* pool_sink() override { return options_.image_averages ? nullptr : static_cast<PoolSink*>(this); }
  // Call once.
  void add_to(Result& result);

 private:
  std::optional<Subset> subset_of(const FileRecord& record) const override;
  void add_to_subset(const Subset& subset, const GroupKey& key, const ImageCounts& counts) override;
  void add_to_class(uint32_t id, const GroupKey& key, const ImageCounts& counts) override;
  void add(const FileRecord& record);

  const SummaryOptions options_;
  const bool by_class_;
  std::unique_ptr<NamedPools> folders_;
  std::unique_ptr<NamedPools> grouped_;
  std::map<uint32_t, Totals> classes_;
  std::map<uint32_t, uint64_t> pixels_of_images_;  // that have each class
  Totals averaged_{true};
};

}  // namespace histo
