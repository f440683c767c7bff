#pragma once

#include <memory>

#include "io/byte_source.hpp"

namespace histo {

// The files beside an image that say which of its samples are valid. Null where there is none.
struct Sidecars {
  std::shared_ptr<const ByteSource> mask;      // NAME.msk
  std::shared_ptr<const ByteSource> metadata;  // NAME.aux.xml

  bool empty() const { return !mask && !metadata; }
};

}  // namespace histo
