#pragma once

#include "count/gpu/pack.hpp"
#include "device/descriptors.hpp"

namespace histo {

// The counters that a device keeps of an image or a pool: a channel's keys, then the next's. An 8 or 16-bit
// sample's key is its bin. A 32-bit float has two: its float_key(), and with a range its slot behind those.
struct TableShape {
  PixelFormat format;
  uint32_t range_slots = 0;
  uint32_t tables = 1;  // of that kind, one after another
  bool is_row = false;  // it comes back packed, and stays so

  uint32_t keys() const { return format.is_wide() ? kFloatKeys + range_slots : format.bins(); }
  uint64_t counters() const { return uint64_t{keys()} * format.channels * tables; }
  // A shallow table comes back whole, and a deep one packed.
  bool is_shallow() const {
    return format.sample_bytes() == 1 && format.channels <= kMaxShallowChannels && tables == 1 && !is_row;
  }
  uint32_t stretches_in_channel() const { return divide_up(keys(), PackSpec::kKeysInStretch); }
  uint32_t stretches() const { return stretches_in_channel() * format.channels * tables; }

  // These two give every channel of every table.
  std::vector<PackedChannel> join(const PackAnswer* answers, const char* packed) const;
  ImageCounts unpack(std::span<const PackedChannel> channels) const;
  // Adds a pool's counters from number `first` on, which come in their order.
  void append(ImageCounts& counts, uint64_t first, std::span<const uint64_t> counters) const;
};

}  // namespace histo
