#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/count_options.hpp"
#include "core/image_info.hpp"
#include "count/view/arithmetic.hpp"

namespace histo {

// Along one axis, the source pixels that each pixel of a window is made of, and their weights.
struct Taps {
  struct Request {
    uint32_t from = 0;  // pixels along the whole axis, before and after
    uint32_t to = 0;
    uint32_t start = 0;  // of the window
    uint32_t count = 0;
    ResizeFilter filter = ResizeFilter::nearest;
    bool is_gray16 = false;

    friend bool operator==(const Request&, const Request&) = default;
  };

  // A dataset has few sizes, so each thread keeps the last ones.
  static std::shared_ptr<const Taps> of(const Request& request);

  Tap operator[](uint32_t pixel) const { return {&table[size_t{pixel} * stride]}; }
  const double* weights_of(uint32_t pixel) const { return &weights[size_t{pixel} * stride]; }
  uint32_t length() const { return end - begin; }

  Request request;
  uint32_t count = 0;
  uint32_t begin = 0;  // of the source pixels that are needed
  uint32_t end = 0;
  uint32_t stride = 0;
  std::vector<int32_t> table;
  std::vector<double> weights;  // before they were rounded
};

}  // namespace histo
