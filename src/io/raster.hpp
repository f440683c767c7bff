#pragma once

#include <array>
#include <cstdint>

#include "core/pixel_format.hpp"

namespace histo {

// An image of an array goes through the pipeline as a file does: this header, and then its samples as they
// lie. Stores keep the hash of both, so it must not change.
struct RasterHeader {
  static constexpr std::array<char, 8> kMagic{'\x93', 'R', 'A', 'S', 'T', 'E', 'R', '\0'};

  std::array<char, 8> magic = kMagic;
  uint32_t height = 1;
  uint32_t width = 1;
  uint32_t channels = 1;
  std::array<char, 3> order{};  // H, W and C, the slowest first
  SampleType type = SampleType::u8;
  uint32_t is_swapped = 0;  // the samples' byte order is not the host's
  uint32_t is_bool = 0;     // any byte but 0 counts as 1
};
static_assert(sizeof(RasterHeader) == 32);

}  // namespace histo
