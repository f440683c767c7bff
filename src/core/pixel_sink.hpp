#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "core/bytes.hpp"
#include "core/rescale.hpp"

namespace histo {

// Pixels of one page that come row by row, each row from the left. The steps are for interlaced and
// bottom-up files.
struct Region {
  uint32_t page = 0;
  uint32_t row = 0;  // of the first pixel, from the top
  uint32_t column = 0;
  uint32_t rows = 1;
  uint32_t columns = 0;
  int32_t row_step = 1;
  uint32_t column_step = 1;
};

// Takes an image's interleaved pixels, in the file's order and in pieces of any size. The sink lends the
// memory, so a decoder writes straight into cache or into a pinned slot.
class PixelSink {
 public:
  virtual ~PixelSink() = default;

  // Room for at least `min_bytes`, aligned for the sample type and valid until the next call.
  virtual std::span<uint8_t> reserve(size_t min_bytes) = 0;
  // The first `bytes` of that room now hold whole pixels.
  virtual void commit(size_t bytes) = 0;

  // For whole pixels that are already somewhere else.
  virtual void write(Bytes pixels, size_t pixel_bytes) {
    while (!pixels.empty()) {
      const auto room = reserve(pixel_bytes);
      const size_t bytes = std::min(pixels.size(), room.size() - room.size() % pixel_bytes);
      std::copy_n(pixels.data(), bytes, room.data());
      commit(bytes);
      pixels = pixels.subspan(bytes);
    }
  }

  // For intensities, as they are stored. A sink may count those and rescale only the values that occur.
  virtual void write_scaled(Bytes samples, const Rescale& rescale) {
    const size_t sample_bytes = rescale.sample_bytes();
    while (!samples.empty()) {
      const auto room = reserve(sizeof(double));
      const size_t count = std::min(samples.size() / sample_bytes, room.size() / sizeof(double));
      rescale.apply(samples.first(count * sample_bytes), reinterpret_cast<double*>(room.data()));
      commit(count * sizeof(double));
      samples = samples.subspan(count * sample_bytes);
    }
  }

  // A histogram has no geometry, so only a sink that asks is told where the pixels that follow lie.
  virtual bool wants_places() const { return false; }
  virtual void place(const Region& /*region*/) {}

  // Only for an image that is_masked. `valid` has a byte for each sample: 1 to count it, 0 to leave it out.
  virtual void write_masked(Bytes /*pixels*/, Bytes /*valid*/) {
    throw std::logic_error("this sink takes no masked image");
  }

  // One pixel that fills a whole region, such as a hole in a sparse file. `valid` is empty or as above.
  virtual void repeat(Bytes pixel, uint64_t times, Bytes valid) {
    for (; times > 0; --times) valid.empty() ? write(pixel, pixel.size()) : write_masked(pixel, valid);
  }

  // The most memory that the sink may spend on this image's counts.
  virtual void limit_memory(uint64_t /*bytes*/) {}
};

}  // namespace histo
