#pragma once

#include <cstddef>
#include <cstdint>

struct HistoThumbnailRequest {
  const uint8_t* file;
  size_t file_bytes;
  uint32_t longer_side;  // of the image
  uint32_t most_side;    // of the thumbnail
  // For samples of more than 8 bits.
  double black;
  double white;
};

// Exported by the OpenCV module. Writes a JPEG file and returns its size, or 0 if it cannot.
extern "C" [[gnu::visibility("default")]] size_t histo_opencv_thumbnail_1(
    const HistoThumbnailRequest* request, uint8_t* jpeg, size_t room) noexcept;
