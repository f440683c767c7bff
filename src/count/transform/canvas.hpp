#pragma once

#include <cstring>

#include "count/transform/transform.hpp"

namespace histo {

// Puts the pixels of one page in their places in memory, which must be large enough.
class Canvas : public Transform {
 public:
  Canvas(PixelFormat format, uint8_t* first_row, size_t row_bytes)
      : Transform(format), first_row_(first_row), row_bytes_(row_bytes) {}

  bool wants_places() const override { return true; }
  void place(const Region& region) override { cursor_ = RegionCursor(region); }

  void write(Bytes pixels, size_t pixel_bytes) override {
    while (!pixels.empty()) {
      const Region run = cursor_.take(pixels.size() / pixel_bytes);
      uint8_t* into = first_row_ + run.row * row_bytes_ + run.column * pixel_bytes;
      const size_t bytes = run.columns * pixel_bytes;
      const size_t piece = run.column_step == 1 ? bytes : pixel_bytes;
      for (size_t at = 0; at < bytes; at += piece)
        std::memcpy(into + at * run.column_step, &pixels[at], piece);
      pixels = pixels.subspan(bytes);
    }
  }

 private:
  uint8_t* first_row_;
  size_t row_bytes_;
  RegionCursor cursor_;
};

}  // namespace histo
