#pragma once

#include "api/private.hpp"
#include "core/record_sink.hpp"
#include "io/scratch_file.hpp"
#include "store/store.hpp"

namespace histo::detail {

// Every record of a scan, histograms and all, so that its result can be compared or audited later. Beyond a
// few megabytes they lie in a temporary file.
class KeptRecords : public RecordSink {
 public:
  KeptRecords(const std::string& name, const CountOptions& options);
  // From what packed() gave.
  explicit KeptRecords(std::string_view packed) { append(packed); }

  std::function<void()> prepare(std::span<const FileRecord> records) override;
  bool wants_content_hash() const override { return true; }

  std::string packed() const;
  // One temporary store with the records of all. Throws Error.
  static std::shared_ptr<Store> store_of(std::span<const std::shared_ptr<KeptRecords>> all);

 private:
  void append(std::string_view bytes);
  const ByteSource& source(std::optional<MemorySource>& room) const;

  std::string memory_;
  std::unique_ptr<ScratchFile> file_;
  bool is_lost_ = false;  // for want of room, which must not fail the scan
};

}  // namespace histo::detail
