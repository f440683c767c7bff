#pragma once

#include <cstddef>
#include <cstdint>

// What the OpenCV module exports. A change of meaning takes a new number in the name.
//
// Decodes a file of 8-bit RGB or RGBA pixels. False if it is damaged or has another size.
extern "C" [[gnu::visibility("default")]] bool histo_opencv_decode_1(const uint8_t* file, size_t file_bytes,
                                                                     uint8_t* pixels, uint32_t width,
                                                                     uint32_t height,
                                                                     uint32_t channels) noexcept;
