#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "count/counter.hpp"
#include "device/descriptors.hpp"
#include "device/device.hpp"

namespace histo {

// Where counts go: into a pool on the device if there is one, otherwise back to the receipt.
struct Destination {
  std::optional<uint64_t> pool;
  std::shared_ptr<Receipt> receipt;
};

// Fills a slot with images, and reads their results out of it again.
class Batch {
 public:
  // `work_bytes` is Device::work_bytes().
  Batch(std::span<uint8_t> slot, uint64_t work_bytes) : slot_(slot), work_bytes_(work_bytes) {}

  // The bytes of such pixels that an empty batch holds.
  static size_t capacity(size_t slot_bytes, uint64_t work_bytes, PixelFormat format, bool pooled);
  // Whether an empty batch has the work memory for this JPEG.
  static bool holds_jpeg(uint64_t work_bytes, jpeg::Job job, size_t file_bytes);

  bool empty() const { return payload_bytes_ == 0; }
  uint64_t payload_bytes() const { return payload_bytes_; }

  // Whole pixels; add_pixels() takes its first bytes.
  std::span<uint8_t> pixel_room(PixelFormat format, bool pooled) const;
  void add_pixels(PixelFormat format, size_t bytes, Destination destination);
  // For pixels that the device fetches from where they are. False if they do not fit, or do not follow those
  // before them.
  bool add_outside_pixels(PixelFormat format, Bytes pixels, Destination destination);

  // `job` has its frame and channels, and `destination` a receipt. `file` is copied into the slot, or is kept
  // alive by `owner` and is the batch's only content. False if it does not fit.
  bool add_jpeg(jpeg::Job job, Bytes file, std::shared_ptr<const void> owner, Destination destination);

  // Writes the descriptors into the slot.
  BatchLayout seal();
  // Once the device has finished.
  void deliver(const BatchLayout& layout) const;

 private:
  // Results that a receipt waits for. Offsets are in the results.
  struct Claim {
    std::shared_ptr<Receipt> receipt;
    PixelFormat format;
    std::optional<uint64_t> counts;
    uint64_t sparse_pitch = 0;  // from one 16-bit channel's answer to the next
    std::optional<uint64_t> rejected;
  };
  // Bytes beside the payload.
  struct Overhead {
    uint64_t descriptors = 0;
    uint64_t results = 0;
    uint64_t tables = 0;  // on the device only
  };

  static Overhead overhead_of(PixelFormat format, uint64_t pixels, bool pooled);
  static size_t pixels_that_fit(uint64_t in_slot, uint64_t on_device, PixelFormat format, bool pooled);
  uint64_t free_in_slot() const;
  uint64_t free_on_device() const;
  bool fits(uint64_t in_slot, uint64_t outside, const Overhead& more) const;
  uint64_t next_offset(uint64_t alignment) const { return round_up(payload_bytes_, alignment); }
  void add_segment(PixelFormat format, uint64_t bytes, Destination destination);
  template <typename Descriptor>
  DescriptorList write(const std::vector<Descriptor>& descriptors, BatchLayout& layout);
  SegmentList write_segments(std::vector<PixelSegment>& segments, BatchLayout& layout);

  std::span<uint8_t> slot_;
  uint64_t work_bytes_;
  const uint8_t* outside_ = nullptr;
  std::shared_ptr<const void> outside_owner_;
  uint64_t payload_bytes_ = 0;
  Overhead overhead_;
  std::vector<PixelSegment> shallow_;
  std::vector<PixelSegment> deep_;
  std::vector<SparseRequest> sparse_requests_;
  std::vector<jpeg::Job> jpegs_;
  jpeg::Plan jpeg_plan_;
  std::vector<Claim> claims_;
};

}  // namespace histo
