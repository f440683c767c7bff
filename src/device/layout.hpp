#pragma once

// Where a batch lies in a stream's work memory:
//
//   results | parcel | parcel | ... | packed bins
//
// The results start with the size of the packed bins, and go on with each parcel's. A parcel is
//
//   payload | descriptors | tables | scratch

#include <vector>

#include "device/spec_list.hpp"

namespace histo {

struct DescriptorList {
  uint64_t offset = 0;
  uint32_t count = 0;
};

struct SegmentList : DescriptorList {
  uint64_t bytes = 0;
  uint32_t most_channels = 0;
};

struct SpecRange : DescriptorList {
  Workload workload;
};

// What one slot brings to a batch. Offsets are from the parcel's start. The slot holds all before `tables`,
// or only the descriptors if the payload is `outside`.
struct ParcelLayout {
  static constexpr uint64_t kAlignment = 256;

  Bytes outside;
  uint64_t slot_offset = 0;  // where the slot's first byte belongs
  SegmentList shallow;       // these count into the results
  SegmentList deep;          // and these into the tables
  std::vector<SpecRange> specs;
  uint64_t tables = 0;
  uint64_t scratch = 0;
  uint64_t end = 0;
  uint64_t result_bytes = 0;
  uint64_t most_packed_bytes = 0;
  // In the work memory, once it has joined a batch:
  uint64_t start = 0;
  uint64_t results = 0;
};

// One decoder's specs in all parcels.
struct DecoderLaunch {
  Workload workload;
  std::vector<ParcelSpecs> parcels;
};

struct BatchLayout {
  std::vector<ParcelLayout> parcels;
  std::vector<DecoderLaunch> decoders;
  // Behind the results, and within Device::result_bytes(), there is room for the decoders' ParcelSpecs.
  uint64_t result_bytes = 0;
  uint64_t packed = 0;
};

}  // namespace histo
