#pragma once

#include "core/histogram.hpp"
#include "tests/support/deflate_maker.hpp"

namespace histo::test {

struct PngRecipe {
  static constexpr int kAnyFilter = -1;

  uint32_t width = 64;
  uint32_t height = 48;
  uint8_t color_type = 2;
  uint8_t bits = 8;
  uint32_t colors = 256;  // of a palette
  bool has_transparency = false;
  int filter = kAnyFilter;
  size_t chunk_bytes = 8192;
  Content content = Content::textured;
  uint32_t seed = 0;
  DeflateRecipe deflate;

  // Of any kind that is not interlaced.
  static PngRecipe random(std::mt19937& random, uint32_t longest_side);

  size_t row_bytes() const;
};

File make_png(const PngRecipe& recipe);
// With this zlib stream in place of the recipe's pixels.
File png_around(Bytes stream, const PngRecipe& recipe);

// As --color=native counts. Nothing if the library refuses the file.
std::optional<ImageCounts> counts_by_libpng(Bytes file);

}  // namespace histo::test
