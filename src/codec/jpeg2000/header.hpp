#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codec/rows/stored_pixels.hpp"
#include "io/byte_source.hpp"

namespace histo {

// A JP2 file's boxes and its codestream's sizes. OpenJPEG applies the boxes only to an image that it
// decodes whole, and allocates for every tile as it reads the sizes, before a limit could be checked.
struct Jpeg2000Header {
  enum class ColorSpace : uint8_t { by_count, gray, ycc, cmyk, other };

  struct Component {
    uint32_t bits = 0;
    bool is_signed = false;
    uint32_t step_x = 1;
    uint32_t step_y = 1;
  };

  struct Piece {
    uint64_t offset = 0;
    uint64_t bytes = 0;
  };

  uint64_t codestream_offset = 0;
  uint64_t codestream_bytes = 0;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t tile_width = 0;  // no larger than the image's
  uint32_t tile_height = 0;
  uint64_t tiles = 0;
  // On the reference grid, where the image and the tiles need not start at 0.
  uint32_t left = 0;
  uint32_t top = 0;
  uint32_t tile_left = 0;
  uint32_t tile_top = 0;
  uint32_t tile_step_x = 0;
  uint32_t tile_step_y = 0;
  uint64_t tiles_across = 0;
  std::vector<Component> components;

  ColorSpace color_space = ColorSpace::by_count;
  std::vector<uint32_t> channel_order;  // which component each channel is
  bool defines_channels = false;
  std::optional<uint32_t> alpha;  // the component that is defined as opacity
  Palette palette;
  bool palette_has_alpha = false;

  struct Bounds {
    uint64_t left, top, right, bottom;
  };
  Bounds bounds_of(uint64_t tile) const;
};

// Throws FileError.
Jpeg2000Header read_jpeg2000_header(const ByteSource& source);

}  // namespace histo
