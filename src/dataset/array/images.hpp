#pragma once

#include <functional>

#include "dataset/archive/archive.hpp"
#include "dataset/archive/entries.hpp"
#include "dataset/array/layout.hpp"
#include "io/raster.hpp"

namespace histo {

// Where an array's images lie among its bytes. Image i is `runs` stretches, the r-th of which starts at
// (r * images + i) * run_bytes.
struct ArrayGeometry {
  // Throws FileError.
  ArrayGeometry(const ArrayLayout& layout, std::string axes);

  // Throws FileError for a type that is not counted.
  static void check_type(const std::string& type);

  uint64_t image_bytes() const { return runs * run_bytes; }
  // Whether one pass over the bytes meets each image whole, and small enough to keep.
  bool can_be_streamed() const;

  RasterHeader header;
  std::string axes;
  uint64_t images = 1;
  uint64_t runs = 1;
  uint64_t run_bytes = 1;
};

// Gives an array's images as entries, named by their numbers if it has a batch axis.
class ArrayImages {
 public:
  // The samples start at `offset`. The first image has the number `first`.
  ArrayImages(const Input& whole, const OpenContainer& open, uint64_t offset, ArrayGeometry geometry,
              const Listing& listing, uint64_t first = 0);

  // Throws FileError where the bytes end or cannot be read.
  std::optional<Input> next();
  uint64_t images_to_come() const { return geometry_.images - next_; }

 private:
  struct Group;
  class Image;

  void gather_group();

  const Input whole_;
  const ArrayGeometry geometry_;
  const std::shared_ptr<const ByteSource> source_;
  const uint64_t offset_;
  const uint64_t first_;
  const Listing& listing_;
  ArchiveEntries entries_;
  // Images lie side by side here, up to `end_of_group_`. It is the array itself if they can be read there.
  std::shared_ptr<const Group> group_;
  uint64_t offset_in_group_ = 0;
  uint64_t end_of_group_ = 0;
  uint64_t uncharged_ = 0;
  uint64_t next_ = 0;
};

}  // namespace histo
