#pragma once

#include <functional>

#include "codec/tiff/layout.hpp"

namespace histo {

using Warn = std::function<void(std::string_view)>;

// From an ImageJ or OME description. Gives nothing for plain colour images. Throws FileError if the
// description does not fit the pages.
std::optional<Stack> read_stack(const ByteSource& source, const TiffLayout& layout,
                                const Sidecars& neighbours, const DecodeSettings& settings, const Warn& warn);

}  // namespace histo
