#pragma once

#include <map>

#include "analysis/summary.hpp"
#include "core/record_sink.hpp"
#include "core/totals.hpp"

namespace histo {

// Pools files by the top-level folder that they lie in. A file that was named itself goes by its own folder.
class ByFolder : public RecordSink {
 public:
  std::function<void()> prepare(std::span<const FileRecord> records) override;

  // In byte order, without the folders that hold only skipped files. Call once.
  std::vector<FolderResult> finish();

 private:
  void add(const FileRecord& record);
  void pack();

  std::map<std::string, FolderResult> folders_;
  // Totals are large and there may be 20,000 classes, so only the folders met last have them.
  std::map<FolderResult*, Totals> open_;
};

}  // namespace histo
