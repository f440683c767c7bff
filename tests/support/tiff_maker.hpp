#pragma once

#include <string>

#include "core/histogram.hpp"
#include "tests/support/deflate_maker.hpp"

namespace histo::test {

// The numbers are TIFF's own.
struct TiffRecipe {
  uint32_t width = 64;
  uint32_t height = 48;
  uint32_t pages = 1;
  uint16_t channels = 3;
  SampleType type = SampleType::u8;
  uint16_t photometric = 1;
  uint16_t compression = 8;
  uint16_t predictor = 1;
  bool has_alpha = false;  // as the last channel
  bool is_planar = false;
  bool is_big_endian = false;
  uint32_t tile_width = 0;  // 0 for strips
  uint32_t block_height = 16;
  std::string nodata;
  Content content = Content::textured;
  uint32_t seed = 0;
  std::string description;
  bool has_zeros = false;       // in place of a quarter of the samples
  uint16_t validity_bands = 0;  // of a 1-bit mask behind each page

  // Of any kind that the GPU decoder takes.
  static TiffRecipe random(std::mt19937& random, uint32_t longest_side);
};

File make_tiff(const TiffRecipe& recipe);
// The recipe's validity masks alone.
File make_msk(const TiffRecipe& recipe);

// A naive count of what the library decodes, for a file that stores its channels as they are counted.
ImageCounts counts_by_libtiff(Bytes file, const TiffRecipe& recipe, const CountOptions& options);

}  // namespace histo::test
