#pragma once

#include <optional>

#include "codec/jpeg/gpu/frame.hpp"
#include "core/bytes.hpp"
#include "core/count_options.hpp"
#include "core/pixel_format.hpp"

namespace histo::jpeg {

// Bit positions are 32-bit numbers.
constexpr size_t kMaxFileBytes = size_t{1} << 28;

// Reads the headers of a file that the GPU decoder takes. Anything else, and anything at which libjpeg-turbo
// would so much as warn, gives nothing: the verdict on such a file is the library's.
std::optional<Frame> parse_frame(Bytes file);

// `color` is not ColorMode::index.
PixelFormat counted_format(const Frame& frame, ColorMode color);

}  // namespace histo::jpeg
