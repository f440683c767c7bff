#pragma once

#include "device/device.hpp"

namespace histo {

// Gathers parcels in a stream's work memory. A slot holds two or three large files, and a GPU needs hundreds.
class Batch {
 public:
  explicit Batch(const Device& device);

  // What an empty batch has for one parcel.
  static uint64_t work_room(const Device& device);
  static uint64_t result_room(const Device& device);

  bool has_room_for(const ParcelLayout& parcel) const;
  // Gives the parcel its place.
  const ParcelLayout& add(ParcelLayout parcel);

  bool has_files() const {
    return !layout_.decoders.empty() && layout_.decoders[0].workload.turn == Turn::decoders;
  }
  bool has_packed_bins() const { return most_packed_bytes_ != 0; }
  const BatchLayout& layout() const { return layout_; }

 private:
  const Device& device_;
  BatchLayout layout_;
  uint64_t most_packed_bytes_ = 0;
  uint64_t spec_ranges_ = 0;
};

}  // namespace histo
