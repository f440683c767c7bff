// Whatever unpack_counts accepts must come back the same from another packing. The first byte is the format.

#include <cstdlib>

#include "store/schema/packed_counts.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace histo;
  if (size == 0) return 0;
  constexpr int kTypes = static_cast<int>(SampleType::f64) + 1;
  const auto format = PixelFormat::bands(1 + data[0] / kTypes % 4, static_cast<SampleType>(data[0] % kTypes));
  const auto counts = unpack_counts(format, {reinterpret_cast<const char*>(data) + 1, size - 1});
  if (!counts) return 0;
  const std::string packed = pack_counts(format, *counts);
  const auto again = unpack_counts(format, packed);
  // Counts that hold a NaN do not equal themselves, and are compared by their bytes alone.
  const bool has_no_nan = ImageCounts(*counts) == *counts;
  if (!again || pack_counts(format, *again) != packed || (has_no_nan && *again != *counts)) std::abort();
  return 0;
}
