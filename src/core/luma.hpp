#pragma once

#include "core/host_device.hpp"

namespace histo {

// Pillow's convert("L"): ITU-R 601 weights in 16 fraction bits. They sum to one, so gray stays as it is and
// 16-bit samples do not overflow.
HISTO_SHARED uint32_t luma_of(uint32_t red, uint32_t green, uint32_t blue) {
  return (19595 * red + 38470 * green + 7471 * blue + (1U << 15)) >> 16;
}

}  // namespace histo
