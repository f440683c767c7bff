#pragma once

// A histogram in a byte or two a bin, as a device sends it and a store keeps it.
//
// It is unsigned LEB128 numbers: how many bins are not empty, then zigzag(count - previous count) + 1 for
// each, where zigzag(n) is 2n, or -2n - 1 below zero. Empty bins before one are written as 0 and their
// number.

#include <string>
#include <string_view>

#include "core/host_device.hpp"
#include "core/statistics.hpp"

namespace histo {

constexpr size_t kMostVarintBytes = 10;
constexpr uint64_t kGapMark = 0;
// The key of the bin that is taken to come before the first. Its count is zero.
constexpr uint32_t kKeyBeforeFirst = ~0U;

HISTO_SHARED uint64_t zigzag(uint64_t difference) { return difference << 1 ^ (0 - (difference >> 63)); }
inline uint64_t unzigzag(uint64_t code) { return code >> 1 ^ (0 - (code & 1)); }

// Calls take(number) for those that stand for a bin.
template <typename AnyBin, typename Take>
HISTO_SHARED void for_each_number_of(AnyBin bin, AnyBin before, Take take) {
  if (const uint32_t gap = bin.key - before.key - 1; gap != 0) {
    take(kGapMark);
    take(gap);
  }
  take(zigzag(uint64_t{bin.count} - before.count) + 1);
}

// These give the end of what they wrote.
HISTO_SHARED char* put_varint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}
// It needs room for one varint, and for two more with each bin.
char* put_histogram(char* out, const Histogram& histogram);

void append_varint(std::string& packed, uint64_t value);

// Reads bytes that may be damaged.
class Unpacker {
 public:
  explicit Unpacker(std::string_view packed)
      : next_(reinterpret_cast<const uint8_t*>(packed.data())), end_(next_ + packed.size()) {}

  bool ended_well() const { return sound_ && next_ == end_; }
  bool has_more() const { return sound_ && next_ != end_; }

  uint64_t varint();
  // Its keys must be below `keys`.
  Histogram histogram(uint64_t keys);
  // A length and bytes.
  std::string text();

 private:
  const uint8_t* next_;
  const uint8_t* end_;
  bool sound_ = true;
};

// One channel's bins, packed by a device.
struct PackedChannel {
  std::string histograms;  // for wide samples, that of the range follows
  // These two are for 8 and 16-bit samples.
  uint64_t left_out = 0;
  KeySums<uint64_t> sums{};
};

}  // namespace histo
