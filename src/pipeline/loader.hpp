#pragma once

#include <variant>

#include "pipeline/parts.hpp"

namespace histo {

// The file's record says all. A counted image whose samples went into a pool has no channels there.
struct Settled {};
using Loaded = std::variant<Settled, OnDevice>;

// Takes files from their names to a counter, one after another, by the route that the router gives.
class Loader {
 public:
  // Without a ring, the CPU decodes and counts.
  Loader(ScanContext& context, Ring* ring);

  Loaded load(const Entry& entry, FileRecord& record);
  // For a file that a GPU has given back.
  void load_on_cpu(const Entry& entry, FileRecord& record);

  // What is on a device has arrived once these have been awaited.
  std::vector<Ring::Ticket> flush() { return staging_ ? staging_->flush() : std::vector<Ring::Ticket>(); }
  uint64_t bytes_staged() const { return staging_ ? staging_->bytes_staged() : 0; }

 private:
  // An image or its labels, whose first bytes have been read.
  struct ReadFile {
    OpenItem opened;
    FileType type;
    std::optional<MemorySource> whole;  // unless it is better streamed

    ImageFile image() const { return {*type.format, whole ? *whole : *opened.bytes, opened.companions}; }
  };

  // On its way to a counter.
  struct Image {
    ImageFile file;
    MemorySource* in_slot;                 // its bytes, while they lie where the slot's next part will
    std::function<void()> finish_reading;  // what its hash still needs, if anything; may throw FileError
  };

  bool recall(const Item& item, FileRecord& record) const;
  Loaded open_and_count(const Item& item, FileRecord& record);
  ReadFile read(OpenItem opened, bool must_be_image, Worker::FileBuffer& buffer,
                std::span<uint8_t> slot = {});
  std::span<uint8_t> room_in_slot(const Item& item, const ByteSource& source);
  void leave_slot(Image& image);
  ReadFile read_labels(const Item& labels);
  std::unique_ptr<ItemDecoder> open_decoder(const Item& item, const ImageFile& file,
                                            std::optional<ReadFile>& labels, FileRecord& record);
  Loaded count(const Item& item, Image image, FileRecord& record);
  std::optional<OnDevice> send(const Item& item, Image& image, std::unique_ptr<GpuPlan> plan,
                               FileRecord& record);
  Loaded decode(const Item& item, const ImageFile& file, FileRecord& record);
  StagingCounter* staging() { return staging_ ? &*staging_ : nullptr; }

  ScanContext& context_;
  const Workers::Loan worker_;
  std::optional<StagingCounter> staging_;
  bool keeps_to_cpu_ = false;
  bool was_sent_as_it_is_ = false;  // the last image, unless the GPU was too busy for it
};

}  // namespace histo
