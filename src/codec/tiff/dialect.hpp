#pragma once

#include <set>

#include "codec/tiff/file.hpp"

namespace histo {

// What the program that wrote a TIFF means by its pages.
class TiffDialect {
 public:
  // From the first directory. Throws FileError for a kind that histo does not read.
  explicit TiffDialect(const TiffFile& file);

  // Slide scanners store overviews, labels and thumbnails as pages, and do not mark them. `number` is that of
  // the current directory, from 0.
  bool counts(const TiffFile& file, size_t number) const;

  // ImageJ and OME: a colour map or min-is-white only says how to display the values.
  bool is_microscopy = false;
  bool has_channels_as_pages = false;
  bool is_part_of_set = false;  // of OME files, whose other channels lie in other files
  // ImageJ and MetaMorph can store a whole stack behind one page.
  uint64_t planes = 0;
  // Other programs copy ImageJ's description to a file of fewer images.
  bool planes_may_be_stale = false;

 private:
  enum class Pages : uint8_t { all, of_first_size, of_level_zero, listed };

  Pages pages_ = Pages::all;
  uint32_t first_width_;
  uint32_t first_height_;
  std::set<size_t> listed_;
};

// Throws FileError if the current directory, which lies below a page, holds a camera's raw data.
void refuse_sensor_data(const TiffFile& file);

bool is_imagej_description(std::string_view description);
uint64_t number_after(std::string_view key, std::string_view text, uint64_t otherwise);

}  // namespace histo
