#pragma once

// The keys by which wide samples are counted. Keys rise with the values.

#include <bit>
#include <cstdint>

#include "core/count_options.hpp"
#include "core/pixel_format.hpp"

namespace histo {

// A value's sign, exponent and first 12 fraction bits. That keeps integers below 8192 exactly, and all else
// to a relative error under 2^-12.
constexpr int kSketchShift = 40;
constexpr uint32_t kSketchSign = 1U << 23;

constexpr uint32_t sketch_key(double value) {
  const auto top = static_cast<uint32_t>(std::bit_cast<uint64_t>(value + 0.0) >> kSketchShift);
  return (top & kSketchSign) != 0 ? ~top & (kSketchSign - 1) : top | kSketchSign;
}

// The same, but each integer up to 2^24 has a key of its own.
constexpr uint32_t kIntensitySign = 1U << 25;
uint32_t intensity_key(double value);

// These two are for wide formats.
inline uint32_t key_of(PixelFormat format, double value) {
  return format.is_intensity() ? intensity_key(value) : sketch_key(value);
}
inline uint32_t key_limit(PixelFormat format) {
  return 2 * (format.is_intensity() ? kIntensitySign : kSketchSign);
}

// The value that a key stands for: exact for 8 and 16-bit samples, rounded toward zero for wide ones.
double value_of(PixelFormat format, uint32_t key);

// Whether a format's sketch has fewer than 64 steps over the range, as for 101,325 ± 3.
bool is_too_narrow_for_sketch(PixelFormat format, ValueRange range);

}  // namespace histo
