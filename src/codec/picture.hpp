#pragma once

#include <string>
#include <vector>

#include "core/image_info.hpp"

namespace histo {

// A small RGB image for a page to show.
struct Picture {
  Size size;
  std::vector<uint8_t> pixels;

  std::string as_jpeg() const;
  std::string as_png() const;
};

}  // namespace histo
