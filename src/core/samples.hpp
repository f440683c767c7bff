#pragma once

// Samples as C++ types.

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/pixel_format.hpp"

namespace histo {

struct Half {
  uint16_t bits;

  // Of a value that a half holds, or that is too large for one.
  static Half of(double value) {
    if (!(std::abs(value) <= 65504)) return {0x7C00};
    const auto scaled = std::bit_cast<uint32_t>(static_cast<float>(value * 0x1p-112));
    return {static_cast<uint16_t>((scaled >> 16 & 0x8000U) | (scaled >> 13 & 0x7FFFU))};
  }

  explicit operator double() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    if (magnitude >= 0x7C00) return std::numeric_limits<double>::quiet_NaN();  // as infinity, it is ignored
    const double value = std::bit_cast<float>(magnitude << 13) * 0x1p112;
    return bits != magnitude ? -value : value;
  }
};

// From any alignment.
template <typename Sample>
Sample load_sample(const uint8_t* from) {
  Sample sample{};
  std::memcpy(&sample, from, sizeof sample);
  return sample;
}

// The compiler leaves a memcmp() of this size as a call.
template <size_t kBytes>
bool are_same_words(const uint8_t* a, const uint8_t* b) {
  static_assert(kBytes % sizeof(uint64_t) == 0);
  uint64_t difference = 0;
  for (size_t i = 0; i < kBytes; i += sizeof difference)
    difference |= load_sample<uint64_t>(a + i) ^ load_sample<uint64_t>(b + i);
  return difference == 0;
}

// Calls `visit` with a value of the type.
template <typename Visit>
void with_sample_type(SampleType type, Visit visit) {
  switch (type) {
    case SampleType::u8:
      return visit(uint8_t{});
    case SampleType::i8:
      return visit(int8_t{});
    case SampleType::u16:
      return visit(uint16_t{});
    case SampleType::i16:
      return visit(int16_t{});
    case SampleType::u32:
      return visit(uint32_t{});
    case SampleType::i32:
      return visit(int32_t{});
    case SampleType::u64:
      return visit(uint64_t{});
    case SampleType::i64:
      return visit(int64_t{});
    case SampleType::f16:
      return visit(Half{});
    case SampleType::f32:
      return visit(float{});
    case SampleType::f64:
      return visit(double{});
  }
}

}  // namespace histo
