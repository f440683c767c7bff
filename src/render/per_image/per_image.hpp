#pragma once

#include <memory>

#include "core/record_sink.hpp"
#include "core/summary_options.hpp"
#include "io/output_file.hpp"

namespace histo {

// Writes a row for each counted image.
class PerImageFile : public RecordSink {
 public:
  // CSV or JSONL by the path's ending; any other is a UsageError.
  static std::unique_ptr<PerImageFile> open(Outputs& outputs, const std::string& path,
                                            const CountOptions& options, const SummaryOptions& summary);

  // Writes what was held back until the last row.
  virtual void finish() {}

 protected:
  explicit PerImageFile(OutputFile& file) : file_(file) {}

  OutputFile& file_;
};

std::unique_ptr<PerImageFile> open_per_image_csv(OutputFile& file, const CountOptions& options);

}  // namespace histo
