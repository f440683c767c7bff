#pragma once

// The geometry of --resize and --crop: torchvision's Resize and CenterCrop on a Pillow 12.0 image.

#include <memory>

#include "count/view/taps.hpp"

namespace histo {

// What Pillow does differently for an image, by its mode.
struct ViewStyle {
  bool is_indexed = false;  // a palette or one bit, which is never blended
  bool is_gray16 = false;
};

// One page as it is seen: a window of the resized page, with padding around it if the crop is larger.
struct View {
  // Both throw FileError for a resized side that is too long.
  static Size size_for(const CountOptions& options, Size source);
  View(const CountOptions& options, Size source, ViewStyle style);

  // At most, for the taps and for the rows between the two passes.
  static double memory_for(const CountOptions& options, Size source, PixelFormat format);

  uint64_t padded_pixels() const {
    return uint64_t{size.width} * size.height - uint64_t{across->count} * down->count;
  }

  Size size;
  uint32_t left = 0;  // of padding
  uint32_t top = 0;
  bool blends = false;  // else each pixel is a copy of one
  std::shared_ptr<const Taps> across;
  std::shared_ptr<const Taps> down;
};

}  // namespace histo
