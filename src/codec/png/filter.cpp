#include "codec/png/filter.hpp"

#include <cstring>

#include "core/error.hpp"

namespace histo {
namespace {

enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// A pixel depends on the one to its left, so the parallelism is across its bytes: a lane each.
using PixelBytes = uint8_t __attribute__((vector_size(kPngRowPadding)));
using Lanes = int16_t __attribute__((vector_size(2 * kPngRowPadding)));

Lanes load(const uint8_t* from) {
  PixelBytes bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, Lanes);
}

// Whichever of the three is nearest to left + up - corner, without the absolute values: the corner wins
// only while 3 corner - left - up lies strictly between the other two.
Lanes paeth(Lanes left, Lanes up, Lanes corner) {
  const Lanes low = left < up ? left : up;
  const Lanes high = left < up ? up : left;
  const Lanes pivot = (corner * 3 - up) - left;
  return pivot <= low ? high : (pivot >= high ? low : corner);
}

template <Filter kFilter, size_t kPixelBytes>
void add_predictions(uint8_t* row, const uint8_t* above, size_t bytes) {
  Lanes left{};
  Lanes corner{};
  for (size_t i = 0; i < bytes; i += kPixelBytes) {
    const Lanes up = load(above + i);
    if constexpr (kFilter == kAverage) left = (left + up) >> 1;
    if constexpr (kFilter == kPaeth) left = paeth(left, up, corner);
    left = (left + load(row + i)) & 0xFF;
    corner = up;
    const auto pixel = __builtin_convertvector(left, PixelBytes);
    std::memcpy(row + i, &pixel, kPixelBytes);
  }
}

template <Filter kFilter>
void add_predictions(uint8_t* row, const uint8_t* above, size_t bytes, size_t pixel_bytes) {
  switch (pixel_bytes) {
    case 1:
      return add_predictions<kFilter, 1>(row, above, bytes);
    case 2:
      return add_predictions<kFilter, 2>(row, above, bytes);
    case 3:
      return add_predictions<kFilter, 3>(row, above, bytes);
    case 4:
      return add_predictions<kFilter, 4>(row, above, bytes);
    case 6:
      return add_predictions<kFilter, 6>(row, above, bytes);
    default:
      return add_predictions<kFilter, 8>(row, above, bytes);
  }
}

}  // namespace

void unfilter_png_row(uint8_t filter, uint8_t* row, const uint8_t* above, size_t bytes, size_t pixel_bytes) {
  switch (filter) {
    case kNone:
      return;
    case kSub:
      return add_predictions<kSub>(row, above, bytes, pixel_bytes);
    case kUp:
      for (size_t i = 0; i < bytes; ++i) row[i] += above[i];
      return;
    case kAverage:
      return add_predictions<kAverage>(row, above, bytes, pixel_bytes);
    case kPaeth:
      return add_predictions<kPaeth>(row, above, bytes, pixel_bytes);
    default:
      throw FileError("PNG data is damaged: a row has an unknown filter");
  }
}

}  // namespace histo
