#pragma once

#include "core/bytes.hpp"
#include "count/view/view.hpp"

namespace histo {

// The two passes of a resize over one page: across each source row as it comes, and then down.
class Passes {
 public:
  static std::unique_ptr<Passes> of(const View& view, PixelFormat format, ViewStyle style);
  // For a byte a sample. One is valid if all that it is made of are.
  static std::unique_ptr<Passes> of_validity(const View& view, uint32_t channels);

  virtual ~Passes() = default;

  // `row` and `pixels` count from the first that the view needs.
  virtual void across(uint32_t row, const uint8_t* pixels) = 0;
  // A row of the window, once all source rows have come. `into` is aligned.
  virtual void down(uint32_t row, uint8_t* into) = 0;
};

}  // namespace histo
