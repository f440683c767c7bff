#pragma once

#include "device/claim.hpp"
#include "device/device.hpp"
#include "device/gpu_plan.hpp"

namespace histo {

// Where counts go: into a pool on the device if there is one, otherwise back to the receipt.
struct Destination {
  std::optional<uint64_t> pool;
  std::shared_ptr<Receipt> receipt;
  std::vector<std::optional<uint64_t>> class_pools;  // for each of a part's steps
  std::optional<KeysLeftOut> row;                    // if the receipt wants what goes into the pool too
};

// Fills one slot with pixels and files, and with their descriptors.
class Parcel {
 public:
  struct Sealed {
    ParcelLayout layout;
    std::vector<Claim> claims;
    std::vector<uint8_t> oversized_payload;  // which `layout.outside` may refer to
  };

  Parcel(std::span<uint8_t> slot, const Device& device) : slot_(slot), device_(device) {}

  // The bytes of such pixels that an empty parcel holds.
  static size_t capacity(size_t slot_bytes, const Device& device, PixelFormat format, bool pooled);
  // Whether an empty parcel holds this part of a file.
  static bool holds(size_t slot_bytes, const Device& device, const GpuPlan& plan, size_t part,
                    const Destination& destination);

  bool empty() const { return used_.payload == 0; }
  uint64_t payload_bytes() const { return used_.payload; }

  // Whole pixels; add_pixels() takes its first bytes.
  std::span<uint8_t> pixel_room(PixelFormat format, bool pooled) const;
  void add_pixels(PixelFormat format, size_t bytes, Destination destination);

  // For pixels that the device fetches from where they are. False if they do not fit, or do not follow those
  // before them.
  bool add_outside_pixels(PixelFormat format, Bytes pixels, Destination destination);

  // Where the next part's payload will start. Empty if the slot lacks that much.
  std::span<uint8_t> part_room(size_t bytes) const;
  // `destination` has a receipt. False if the part does not fit; one that is larger than the slot fits only
  // an empty parcel, and fills it. A FileError from the plan leaves the parcel as it was.
  bool add_part(const GpuPlan& plan, size_t part, const Destination& destination);

  // Writes the descriptors into the slot.
  Sealed seal() &&;

 private:
  // In bytes.
  struct Usage {
    uint64_t payload = 0;
    uint64_t descriptors = 0;
    uint64_t tables = 0;
    uint64_t scratch = 0;
    uint64_t results = 0;
    uint64_t packed = 0;

    Usage operator+(const Usage& more) const;
    uint64_t on_device() const;
    bool fits(size_t slot_bytes, const Device& device, bool payload_is_outside) const;
  };

  static Usage usage_of_table(const TableShape& shape, uint64_t pixels, bool pooled);
  static Usage usage_of_pixels(PixelFormat format, uint64_t bytes, bool pooled);
  static Usage usage_of_tally(const GpuPlan& plan, const GpuTally& tally, const Destination& to);
  static Usage usage_of_part(const GpuPlan& plan, size_t part, const Destination& destination);
  static size_t pixel_bytes_that_fit(size_t slot_bytes, const Device& device, const Usage& used,
                                     PixelFormat format, bool pooled);

  Target place_table(Claim& claim, Target target, uint64_t results, const Destination& to);
  Target add_claim(const GpuPlan& plan, const GpuTally& tally, const Destination& to, uint64_t rejected);
  SpecList& specs_of(SpecKind kind);
  void add_specs(const SpecList& specs, const SpecHead& place);
  void add_segment(PixelFormat format, uint64_t bytes, Destination destination);
  DescriptorList write(Bytes descriptors, size_t count, ParcelLayout& layout);
  SegmentList write_segments(std::vector<PixelSegment>& segments, ParcelLayout& layout);

  std::span<uint8_t> slot_;
  const Device& device_;
  Usage used_;
  const uint8_t* outside_ = nullptr;
  std::vector<uint8_t> oversized_payload_;
  std::vector<PixelSegment> shallow_;
  std::vector<PixelSegment> deep_;
  std::vector<SpecList> specs_;
  std::vector<Claim> claims_;
};

}  // namespace histo
