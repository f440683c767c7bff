#pragma once

// An image's counts as the store keeps them: a photo takes about 1 kB. docs/results.md gives the layout.

#include <optional>
#include <string>
#include <string_view>

#include "core/histogram.hpp"

namespace histo {

std::string pack_counts(PixelFormat format, const ImageCounts& counts);
// Nothing if the bytes are damaged.
std::optional<ImageCounts> unpack_counts(PixelFormat format, std::string_view packed);

// The same with an image's classes, which follow its own counts.
std::string pack_counts(PixelFormat format, const ImageCounts& counts, std::span<const ClassCounts> classes);
std::optional<ImageCounts> unpack_counts(PixelFormat format, std::string_view packed,
                                         std::vector<ClassCounts>& classes);

}  // namespace histo
