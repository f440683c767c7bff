#pragma once

// The checks of a header against a run's limits. All throw FileError.

#include <string_view>

#include "core/image_info.hpp"
#include "core/run_options.hpp"

namespace histo {

// Sizes come from untrusted headers. In this type their products cannot overflow.
using Amount = double;

// Refuses an image that is empty or past the limits.
ImageInfo checked_info(PixelFormat format, uint32_t width, uint32_t height, const Limits& limits);
void check_pixels(Amount pixels, const Limits& limits);
void check_bands(uint32_t bands, const Limits& limits);
void check_memory(Amount bytes, const Limits& limits, std::string_view work = "decoding");

[[noreturn]] void throw_ends_early(std::string_view format, uint64_t row, uint64_t rows);

}  // namespace histo
