#pragma once

#include <optional>
#include <vector>

#include "device/ring.hpp"

namespace histo {

// Has a device count: pixels are decoded straight into its slots, and files are copied there. For one
// thread. Receipts are complete once the tickets from flush() have been awaited.
class StagingCounter : public Counter {
 public:
  explicit StagingCounter(Ring& ring) : ring_(ring) {}

  Ring& ring() const { return ring_; }
  bool takes(PixelFormat format) const;
  std::span<uint8_t> reserve(size_t min_bytes) override;

  // In place of begin() to end(), for pixels that stay in pinned memory until the tickets are awaited.
  std::shared_ptr<Receipt> add_pinned(PixelFormat format, Bytes pixels, const Pool& pool);

  // Whether the device has the memory for each part of this file.
  bool takes(const GpuPlan& plan, const FilePool& pool);
  // For a plan that it takes. Throws FileError if the plan does.
  std::shared_ptr<Receipt> add_part(const GpuPlan& plan, size_t part, const FilePool& pool);
  // The same, but null where that would go on in another slot.
  std::shared_ptr<Receipt> try_add_part(const GpuPlan& plan, size_t part, const FilePool& pool);
  // Where the next part will start, if a slot holds that much. The next use of the slot ends what it has.
  std::span<uint8_t> part_room(size_t bytes);

  // Submits what is left, and gives the tickets of all parcels since the last call.
  std::vector<Ring::Ticket> flush();
  // The payload of those parcels.
  uint64_t bytes_staged() const { return bytes_staged_; }

 private:
  void start(const ImageInfo& image, uint64_t pixels, const Pool& pool) override;
  void take_reserved(size_t bytes) override;
  void take(std::span<const uint8_t> pixels) override;
  std::shared_ptr<Receipt> finish() override;

  size_t capacity(PixelFormat format, bool pooled) const;
  std::optional<uint64_t> offset_of(const Pool& pool, uint32_t range_slots = 0);
  Destination destination_of(const GpuPlan& plan, size_t part, const FilePool& pool);
  Parcel& parcel();
  void submit();
  void end_image();
  void open_piece(uint64_t min_bytes);
  void close_piece();

  Ring& ring_;
  std::optional<Ring::Lease> lease_;
  std::vector<Ring::Ticket> tickets_;
  uint64_t bytes_staged_ = 0;
  std::map<PoolKey, Pools::Hold> known_pools_;

  // Of the current image:
  PixelFormat format_;
  Destination destination_;
  std::span<uint8_t> room_;
  size_t filled_ = 0;
  std::vector<uint8_t> overflow_;  // lent in place of a room that is too short
  bool overflow_is_lent_ = false;
};

}  // namespace histo
