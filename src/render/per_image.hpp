#pragma once

#include <memory>

#include "core/record_sink.hpp"
#include "io/output_file.hpp"

namespace histo {

// Writes a row for each counted image.
class PerImageFile : public RecordSink {
 public:
  // CSV or JSONL by the path's ending; any other is a UsageError.
  static std::unique_ptr<PerImageFile> open(const std::string& path, const CountOptions& options);

  // Without this, the file does not appear.
  virtual void commit() { file_.commit(); }
  const OutputFile& file() const { return file_; }

 protected:
  explicit PerImageFile(const std::string& path) : file_(path) {}

  OutputFile file_;
};

std::unique_ptr<PerImageFile> open_per_image_csv(const std::string& path);

}  // namespace histo
