#pragma once

// The flat descriptors of a parcel. They hold offsets, so they mean the same on the host and on a device.

#include <cstdint>

namespace histo {

// 8-bit pixels of at most this many channels are "shallow": their counters fit in shared memory many times
// over. All others are "deep".
constexpr uint32_t kMaxShallowChannels = 4;

// Whole interleaved pixels, and the table that they are counted into: a channel's bins, then the next's.
struct PixelSegment {
  uint64_t offset = 0;  // in the payload; aligned for the sample type
  uint64_t bytes = 0;
  uint64_t end = 0;    // the bytes of this segment and of all before it in its list
  uint64_t table = 0;  // in bytes: of 64-bit counters in the pools if `pooled`, else of 32-bit ones
  uint32_t channels = 1;
  uint8_t sample_bytes = 1;
  bool is_signed = false;
  bool pooled = false;
};

}  // namespace histo
