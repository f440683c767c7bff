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

std::unique_ptr<ExactTable> make_byte_table();
// Keeps a 16-bit image's pixels, not its counters, so that a small one does not pay for 65,536 bins a band.
std::unique_ptr<ExactTable> make_small_word_table();
std::unique_ptr<ExactTable> make_large_word_table();
// For wide samples. It leaves out the values that the options and the image name.
std::unique_ptr<ImageTable> make_wide_table(const CountOptions& options);

}  // namespace histo
