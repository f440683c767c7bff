#pragma once

#include <string>
#include <vector>

#include "codec/format.hpp"
#include "codec/rows/stored_pixels.hpp"

namespace histo {

// All that a PNG says before its image data.
struct PngHeader {
  ImageInfo info;  // before --color
  bool interlaced = false;
  StoredPixels stored;
  std::vector<std::string> warnings;
  uint64_t data_offset = 0;  // of the first IDAT chunk, at its length
  uint32_t orientation = 1;
};

// Verifies the checksums of the chunks that it uses. Throws FileError if it is bad or past the limits.
PngHeader read_png_header(const ByteSource& source, const DecodeSettings& settings);

}  // namespace histo
