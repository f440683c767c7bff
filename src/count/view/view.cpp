#include "count/view/view.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace histo {
namespace {

// Pillow holds sizes as floats.
constexpr uint64_t kLongestResizedSide = uint64_t{1} << 24;

Size resized(const CountOptions& options, Size source) {
  if (!options.resize) return source;
  const Sides wanted = *options.resize;
  const uint64_t longer = wanted.height == 0
                              ? uint64_t{wanted.width} * std::max(source.width, source.height) /
                                    std::min(source.width, source.height)
                              : 0;
  if (std::max<uint64_t>({longer, source.width, source.height}) > kLongestResizedSide) {
    throw FileError("--resize takes and gives sides of up to 16,777,216 pixels");
  }
  if (wanted.height != 0) return {wanted.width, wanted.height};
  const auto side = static_cast<uint32_t>(longer);
  return source.width <= source.height ? Size{wanted.width, side} : Size{side, wanted.width};
}

// Python rounds a half to the even number.
uint32_t crop_start(uint32_t whole, uint32_t crop) {
  const uint32_t spare = whole - std::min(whole, crop);
  return spare / 2 + (spare % 4 == 3 ? 1 : 0);
}

}  // namespace

Size View::size_for(const CountOptions& options, Size source) {
  const Size whole = resized(options, source);
  return options.crop ? Size{options.crop->width, options.crop->height} : whole;
}

View::View(const CountOptions& options, Size source, ViewStyle style) : size(size_for(options, source)) {
  const Size whole = resized(options, source);
  const ResizeFilter filter = style.is_indexed ? ResizeFilter::nearest : options.resize_filter();
  blends = filter != ResizeFilter::nearest && whole != source;
  const auto taps_for = [&](uint32_t from, uint32_t to, uint32_t crop, uint32_t& padding) {
    padding = (crop - std::min(crop, to)) / 2;
    return Taps::of({from, to, crop_start(to, crop), std::min(crop, to), filter, style.is_gray16});
  };
  across = taps_for(source.width, whole.width, size.width, left);
  down = taps_for(source.height, whole.height, size.height, top);
}

double View::memory_for(const CountOptions& options, Size source, PixelFormat format) {
  constexpr double kTapsAtMost = 8;
  constexpr double kBytesForTap = 16;
  const Size whole = resized(options, source);
  const Size seen = size_for(options, source);
  const double columns = std::min(seen.width, whole.width);
  const double rows = std::min(seen.height, whole.height);
  const double rows_read =
      std::min<double>(source.height, (rows + kTapsAtMost) * source.height / whole.height + kTapsAtMost);
  const double columns_read = columns * source.width / whole.width;
  const bool holds_doubles =
      format.type != SampleType::u8 && options.resize_filter() != ResizeFilter::nearest;
  const auto pixel_bytes =
      static_cast<double>(holds_doubles ? sizeof(double) * format.channels : format.pixel_bytes());
  return (rows_read + 1) * columns * pixel_bytes +
         (rows_read + columns_read + rows + columns) * kTapsAtMost * kBytesForTap;
}

}  // namespace histo
