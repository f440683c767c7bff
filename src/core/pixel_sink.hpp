#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace histo {

// Takes an image's interleaved pixels, in any order and in pieces of any size: a histogram has no
// geometry. The sink lends the memory, so a decoder writes straight into cache or into a pinned slot.
class PixelSink {
 public:
  virtual ~PixelSink() = default;

  // Room for at least `min_bytes`, aligned for the sample type and valid until the next call.
  virtual std::span<uint8_t> reserve(size_t min_bytes) = 0;
  // The first `bytes` of that room now hold whole pixels.
  virtual void commit(size_t bytes) = 0;

  // For whole pixels that are already somewhere else.
  virtual void write(std::span<const uint8_t> pixels, size_t pixel_bytes) {
    while (!pixels.empty()) {
      const auto room = reserve(pixel_bytes);
      const size_t bytes = std::min(pixels.size(), room.size() - room.size() % pixel_bytes);
      std::copy_n(pixels.data(), bytes, room.data());
      commit(bytes);
      pixels = pixels.subspan(bytes);
    }
  }
};

}  // namespace histo
