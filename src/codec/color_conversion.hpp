#pragma once

#include <memory>

#include <memory>

#include "codec/decoder.hpp"
#include "core/count_options.hpp"

namespace histo {

// Applies --color to a decoder's pixels, with the arithmetic of Pillow's convert(). Returns the decoder
// itself if nothing changes. Throws FileError if indices are asked of an image that has none.
std::unique_ptr<Decoder> convert_color(std::unique_ptr<Decoder> decoder, ColorMode color);

}  // namespace histo
