#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/image_info.hpp"
#include "count/gpu/spec.hpp"
#include "count/pooling.hpp"
#include "device/spec_list.hpp"

namespace histo {

// What one table needs.
struct GpuTally {
  Selection selection;
  uint64_t pixels = 0;      // fewer than 2^32
  uint32_t sum_shares = 0;  // see Target::sums
  uint64_t left_out = 0;    // pixels that are ignored, though no stage sees them
};

// More specs that go with an image's: those that keep its pixels or its mask's, or count under its labels.
struct GpuStep {
  SpecList specs;
  std::optional<GpuTally> classes;  // unset if they have the part's own target
  uint64_t payload = 0;             // where their offsets start in the part's
  uint64_t scratch = 0;
};

// Some of a file's pixels, which a device decodes and counts on their own.
struct GpuPart {
  SpecList specs;
  GpuTally tally;
  std::vector<GpuStep> steps;
  std::vector<RowsSpec> kept_pages;  // with a mask they are only kept, and another plan counts them
  uint64_t payload_bytes = 0;
  uint64_t scratch_bytes = 0;

  // Gives the offset of more payload.
  uint32_t place(uint64_t bytes) {
    const uint64_t offset = round_up<uint64_t>(payload_bytes, kPayloadAlignment);
    payload_bytes = offset + bytes;
    return static_cast<uint32_t>(offset);
  }
};

// What a GPU decoder makes of a file's header. It refers to the file's bytes, which must outlive it.
class GpuPlan {
 public:
  virtual ~GpuPlan() = default;

  // Writes all of a part's payload, and may throw FileError. Several threads may gather at once.
  void gather(size_t part, uint8_t* payload) const;

  ImageInfo info;  // as counted
  std::vector<std::string> warnings;
  uint32_t range_slots = 0;  // see TableShape
  std::vector<GpuPart> parts;
  // Its one part starts with the whole file, which it asks its source for only then. So the file may be read
  // straight into a slot.
  bool starts_with_file = false;
  // The image has invalid samples that this plan would count. Codecs::plan() then makes another.
  bool ignores_marks = false;
  // Ends each gather(). It is the last chance for a FileError, since a pool cannot give counts back.
  std::function<void()> once_gathered;

 protected:
  // All of gather() but what place() has placed.
  virtual void gather_file(size_t part, uint8_t* payload) const = 0;

  // Into a part's payload, once however many specs use them. The owner keeps the items until then.
  template <typename T>
  PayloadList<T> place(size_t part, std::shared_ptr<const void> owner, const std::vector<T>& items) {
    const Bytes bytes(reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(T));
    return {place_table(part, std::move(owner), bytes), static_cast<uint32_t>(items.size())};
  }

 private:
  struct Table {
    std::shared_ptr<const void> owner;
    Bytes bytes;
    uint32_t offset;
  };

  uint32_t place_table(size_t part, std::shared_ptr<const void> owner, Bytes bytes);

  std::map<std::pair<size_t, const void*>, Table> tables_;  // by part and address
};

}  // namespace histo
