#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "codec/codecs.hpp"
#include "device/staging_counter.hpp"
#include "pipeline/gpu_supply.hpp"
#include "pipeline/scan.hpp"
#include "pipeline/workers.hpp"

namespace histo {

// What all tasks of one scan share.
struct ScanContext {
  ScanContext(const ScanRequest& scan_request, DeviceFactory factory);

  const ScanRequest& request;
  const bool wants_records;  // with their histograms
  const bool may_pool;
  const bool wants_content_hash;
  const Codecs codecs;
  Workers workers;
  GpuSupply gpus;
  std::atomic<bool> cpu_has_counted = false;
  // While the GPU is undecided: the time that it would have saved so far.
  std::atomic<double> seconds_on_plain_jpegs = 0;
};

// Takes files from their names to a counter, one after another.
class Loader {
 public:
  // Without a ring, all is counted on the CPU.
  Loader(ScanContext& context, Ring* ring);

  // Fills in the record, all but its channels. Those come with the receipt, unless they went into a pool.
  std::shared_ptr<Receipt> load(const Input& input, FileRecord& record);

  // The receipts are complete once these have been awaited.
  std::vector<Ring::Ticket> flush();
  uint64_t bytes_staged() const { return staging_ ? staging_->bytes_staged() : 0; }

 private:
  struct Content {
    FileType type;
    std::optional<Bytes> bytes;  // all of them, unless the file is better streamed
  };

  bool recall(const Input& input, FileRecord& record) const;
  Content read(const ByteSource& source, const std::string& name);
  std::span<uint8_t> file_buffer(size_t bytes);
  std::shared_ptr<Receipt> count(const OpenInput& file, Content content, FileRecord& record);
  std::shared_ptr<Receipt> stage_jpeg(Bytes file, FileRecord& record);
  std::shared_ptr<Receipt> decode(const Format& format, const ByteSource& source, const Sidecars& sidecars,
                                  FileRecord& record);
  std::shared_ptr<Receipt> decode_in_parallel(Decoder& decoder);
  bool gpu_counts(const ImageInfo& image) const;

  ScanContext& context_;
  Ring* const ring_;
  const Workers::Loan worker_;
  std::optional<StagingCounter> staging_;
  bool gpu_decodes_ = false;
};

}  // namespace histo
