#pragma once

#include <vector>

#include "core/count_options.hpp"
#include "count/transform/transform.hpp"

namespace histo {

// The format that --color makes of an image's. Throws FileError if indices are asked of one that has none.
PixelFormat counted_format(PixelFormat stored, ColorMode color);

// Converts with the arithmetic of Pillow's convert(). A sample is valid if all that it is made of are.
class ColorTransform : public Transform {
 public:
  // `to` is gray or RGB, and `from` has a named model too.
  ColorTransform(PixelFormat from, PixelFormat to, PixelSink& next);

  bool wants_places() const override { return next_.wants_places(); }
  void place(const Region& region) override { next_.place(region); }
  void write(Bytes pixels, size_t pixel_bytes) override;
  void write_masked(Bytes pixels, Bytes valid) override;
  void repeat(Bytes pixel, uint64_t times, Bytes valid) override;

 private:
  void convert_aside(Bytes pixels, Bytes valid);

  void (*convert_)(const uint8_t* from, size_t pixels, uint8_t* into);
  PixelFormat to_;
  PixelSink& next_;
  std::vector<uint8_t> pixels_;
  std::vector<uint8_t> valid_;
};

}  // namespace histo
