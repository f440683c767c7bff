#pragma once

#include <cstdint>
#include <vector>

#include "codec/rows/stored_pixels.hpp"
#include "io/byte_source.hpp"

namespace histo {

// A JP2 file's boxes and its codestream's sizes. OpenJPEG applies the boxes only to an image that it
// decodes whole, and allocates for every tile as it reads the sizes, before a limit could be checked.
struct Jpeg2000Header {
  enum class ColorSpace : uint8_t { by_count, ycc, cmyk, other };

  struct Component {
    uint32_t bits = 0;
    bool is_signed = false;
    uint32_t step_x = 1;
    uint32_t step_y = 1;
  };

  uint64_t codestream_offset = 0;
  uint64_t codestream_bytes = 0;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t tile_width = 0;  // no larger than the image's
  uint32_t tile_height = 0;
  uint64_t tiles = 0;
  std::vector<Component> components;

  ColorSpace color_space = ColorSpace::by_count;
  std::vector<uint32_t> channel_order;  // which component each channel is
  Palette palette;
  bool palette_has_alpha = false;
};

// Throws FileError.
Jpeg2000Header read_jpeg2000_header(const ByteSource& source);

}  // namespace histo
