#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "codec/rows/stored_pixels.hpp"

namespace histo {

// Like StoredPixels::unpack, for a row that is stored as one run of samples for each channel.
void unpack_planes(const StoredPixels& stored, std::span<const uint8_t* const> planes, size_t pixels,
                   BandWriter& out);

}  // namespace histo
