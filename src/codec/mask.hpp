#pragma once

#include <memory>
#include <vector>

#include "codec/limits.hpp"
#include "core/image_info.hpp"
#include "count/transform/validity.hpp"

namespace histo {

// An image that says which places of another are valid. How much of it a reader must hold depends on the
// size of that other's tiles. Their height is 0 if whole rows come in turn, and their width is 0 unless they
// lie on a grid from the top left corner.
class Mask {
 public:
  virtual ~Mask() = default;

  // Thread-safe. The mask must outlive the reader.
  virtual std::unique_ptr<MaskReader> read(Size tile) const = 0;
  virtual Amount reader_memory(Size tile) const = 0;
  // A reader cannot start in the middle, so one should serve the whole image.
  virtual bool is_sequential() const = 0;
};

// All that marks an image's samples as invalid, beside its one nodata value.
struct Marks {
  InvalidValues values;
  std::vector<std::shared_ptr<const Mask>> masks;

  bool empty() const { return values.empty() && masks.empty(); }
};

}  // namespace histo
