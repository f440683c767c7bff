#include "core/sketch.hpp"

#include <algorithm>
#include <cmath>

namespace histo {
namespace {

constexpr double kSketchIntegers = 8192;
constexpr double kIntensityIntegers = 1U << 24;

// Keys of magnitudes. Between these two, intensities have a key for each integer in place of the sketch's.
constexpr uint32_t kFirstStretched = sketch_key(kSketchIntegers) - kSketchSign;
constexpr uint32_t kEndOfStretched = sketch_key(kIntensityIntegers) - kSketchSign;
constexpr auto kStretchedKeys = static_cast<uint32_t>(kIntensityIntegers - kSketchIntegers);
constexpr uint32_t kAddedKeys = kStretchedKeys - (kEndOfStretched - kFirstStretched);

double sketched_magnitude(uint32_t key) { return std::bit_cast<double>(uint64_t{key} << kSketchShift); }

double intensity_magnitude(uint32_t key) {
  if (key < kFirstStretched) return sketched_magnitude(key);
  if (key - kFirstStretched < kStretchedKeys) return kSketchIntegers + (key - kFirstStretched);
  return sketched_magnitude(key - kAddedKeys);
}

}  // namespace

uint32_t intensity_key(double value) {
  const double magnitude = std::abs(value);
  uint32_t key = sketch_key(magnitude) - kSketchSign;
  if (key >= kEndOfStretched) {
    key += kAddedKeys;
  } else if (key >= kFirstStretched) {
    // Fractions are rounded as in any sketch, which keeps the bins of floats few.
    const bool is_whole = static_cast<int32_t>(magnitude) == magnitude;
    key = kFirstStretched +
          static_cast<int32_t>((is_whole ? magnitude : sketched_magnitude(key)) - kSketchIntegers);
  }
  return value < 0 ? kIntensitySign - 1 - key : kIntensitySign + key;
}

double value_of(PixelFormat format, uint32_t key) {
  if (!format.is_wide()) return static_cast<double>(key) + format.lowest_value();
  const uint32_t sign = key_limit(format) / 2;
  const auto magnitude = format.is_intensity() ? intensity_magnitude : sketched_magnitude;
  return key >= sign ? magnitude(key - sign) : -magnitude(sign - 1 - key);
}

bool is_too_narrow_for_sketch(PixelFormat format, ValueRange range) {
  constexpr uint32_t kFewestSteps = 64;
  const bool has_integers = format.is_intensity()
                                ? range.low == std::floor(range.low) && range.high == std::floor(range.high)
                                : !format.is_float();
  const double exact_integers = format.is_intensity() ? kIntensityIntegers : kSketchIntegers;
  const bool is_exact = !format.is_wide() || format.type == SampleType::f16 ||
                        (has_integers && std::max(-range.low, range.high) < exact_integers);
  return !is_exact && range.low < range.high && sketch_key(range.high) - sketch_key(range.low) < kFewestSteps;
}

}  // namespace histo
