#pragma once

// The ways in which the CPU counts one image.

#include <memory>

#include "core/bytes.hpp"
#include "core/histogram.hpp"

namespace histo {

// Holds one image's counts until the image is known to be whole.
class ImageTable {
 public:
  virtual ~ImageTable() = default;

  // Forgets what was added and not taken.
  virtual void reset(const ImageInfo& image) = 0;
  // Whole pixels, at any alignment.
  virtual void add(Bytes pixels) = 0;
  virtual ImageCounts take() = 0;
};

// For 8 and 16-bit samples, which have a bin a value.
class ExactTable : public ImageTable {
 public:
  virtual void take_into(std::span<uint64_t> pool) = 0;
};

// For wide samples. It leaves out the values that the options and the image name.
class WideTable : public ImageTable {
 public:
  // As PixelSink's methods are.
  virtual void add_masked(Bytes pixels, Bytes valid) = 0;
  virtual void limit_memory(uint64_t bytes) = 0;
};

// The tables of a few bands are part of every thread's memory. Those of more count against the limit.
inline bool has_many_bands(PixelFormat format) { return format.channels > 16; }

// What counts against it before any sample is seen: a 16-bit band's counters, and as much for a wide band.
inline uint64_t table_bytes(PixelFormat format) {
  return has_many_bands(format) ? sizeof(uint64_t) * format.bins() * format.channels : 0;
}

std::unique_ptr<ExactTable> make_byte_table();
// Keeps a 16-bit image's pixels, not its counters, so that a small one does not pay for 65,536 bins a band.
std::unique_ptr<ExactTable> make_small_word_table();
std::unique_ptr<ExactTable> make_large_word_table();
// For rgb-index. Both throw FileError for too many colours.
std::unique_ptr<ImageTable> make_color_table();
void check_colors(size_t colors);
std::unique_ptr<WideTable> make_wide_table(const CountOptions& options);

}  // namespace histo
